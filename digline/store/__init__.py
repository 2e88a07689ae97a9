"""What is kept on disk. What is listed here is the public API."""

from digline.store.result_store import FileResultStore, RunRef

__all__ = ["FileResultStore", "RunRef"]
