"""The queue of requests, and all that a worker keeps in the store."""
