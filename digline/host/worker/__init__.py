"""The service that takes a request from the queue, and makes its run."""
