"""Running the service: backing the store up, restoring it, and checking on it."""
