"""Runs: their documents, their details, and the journals of those that have not finished."""
