"""The table that gives each name its token. It is the key to every projection, and never leaves."""

from digline.store.name_table.erased import ErasedCases, erased_cases, forget_cases
from digline.store.name_table.tokens import Mint, Names, minting, resolving
from digline.store.name_table.upkeep import known_cases, remove_names, unused_names

__all__ = [
    "ErasedCases",
    "Mint",
    "Names",
    "erased_cases",
    "forget_cases",
    "known_cases",
    "minting",
    "remove_names",
    "resolving",
    "unused_names",
]
