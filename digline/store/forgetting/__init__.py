"""Removing on purpose: one person from every run, or whatever has grown old."""
