"""Accounting for what was done: searching the activity log, and the file for an auditor."""
