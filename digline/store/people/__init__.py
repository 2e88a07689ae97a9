"""Accounts, API tokens, and the notifications that people asked for."""
