"""Cases kept in a file: JSON, JSON Lines, CSV, TSV or XLSX."""

from digline.run.case_files.loading import load_cases

__all__ = ["load_cases"]
