"""The use cases, shared by every front end. What is listed here is the public API."""

from digline.host.suites.loader import load_suite

__all__ = ["load_suite"]
