"""This product beside the `digline` package on PyPI, and at ten times the size."""
