"""The dashboard. It reads the store, and never loads a suite."""
