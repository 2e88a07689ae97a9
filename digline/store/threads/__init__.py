"""Threads, in two files for each suite: what the house may read, and what it may not."""
