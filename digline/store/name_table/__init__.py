"""The table that gives each name its token. It is the key to every projection, and never leaves."""

from digline.store.name_table.erased_ids import ErasedCases
from digline.store.name_table.table import NAME_TABLE, NAME_TABLE_ID, erased_cases, remove_names, stored_names
from digline.store.name_table.tokens import Mint, Names, minting, resolving

__all__ = [
    "NAME_TABLE",
    "NAME_TABLE_ID",
    "ErasedCases",
    "Mint",
    "Names",
    "erased_cases",
    "minting",
    "remove_names",
    "resolving",
    "stored_names",
]
