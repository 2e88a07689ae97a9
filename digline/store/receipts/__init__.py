"""The records of an erasure: its intent while it is under way, and its receipt."""
