"""What every area of the store is built on: files, SQLite, locks, and the terms of an erasure."""
