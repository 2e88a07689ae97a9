"""What is kept to save time: one cache in memory and one on disk. Either can be emptied at any moment."""
