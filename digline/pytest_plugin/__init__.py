"""The gate as pytest tests. pytest imports this on every run, so it holds the flags alone."""

from digline.pytest_plugin.flags import pytest_addoption, pytest_configure

__all__ = ["pytest_addoption", "pytest_configure"]
