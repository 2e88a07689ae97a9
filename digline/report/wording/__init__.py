"""Facts and findings as sentences."""
