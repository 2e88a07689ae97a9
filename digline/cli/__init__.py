"""The command line: each command parses, calls one use case, and prints."""

from digline.cli.entry import main

__all__ = ["main"]
