"""Rendering, as pure functions of documents. What is listed here is the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from digline.report.html import render_html, render_run_html

__all__ = ["render_html", "render_run_html"]


def __getattr__(name: str) -> object:
    """On first use, since every command needs this package for its words, and few for a page."""
    if name in __all__:
        return getattr(import_module("digline.report.html"), name)
    raise AttributeError(name)
