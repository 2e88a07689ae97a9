"""Cases kept in a file: CSV, TSV, XLSX, JSON, JSON Lines or YAML."""

from digline.cases.case_files import load_cases

__all__ = ["load_cases"]
