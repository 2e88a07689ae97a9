"""What lists and histories show of each run, from the cache. None of it holds a name."""
