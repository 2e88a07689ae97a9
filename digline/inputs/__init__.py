"""What holds for every file that people write: its size, its encoding, and where a slip is."""
