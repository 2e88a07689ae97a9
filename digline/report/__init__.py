"""Rendering, as pure functions of documents. What is listed here is the public API."""

from digline.report.html import render_html, render_run_html

__all__ = ["render_html", "render_run_html"]
