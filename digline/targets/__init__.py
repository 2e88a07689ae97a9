"""Ready-made targets. What is listed here is the public API."""

from digline.targets.http import HttpTarget

__all__ = ["HttpTarget"]
