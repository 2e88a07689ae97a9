"""Cases kept in a file: JSON, JSON Lines, CSV, TSV or XLSX."""

from digline.cases.case_files import load_cases

__all__ = ["load_cases"]
