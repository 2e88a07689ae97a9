"""Asking for runs, and answering about them. The server uses this, so nothing here runs any code."""
