"""Reading what the house is talking about."""

import re
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace

from digline.core.document.classification import TOKEN_PATTERN
from digline.core.events import Resolved
from digline.core.perimeter.projection import TokenKind
from digline.core.perimeter.resolution import Resolution, resolve_text
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.activity import Actor
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import consistent_read
from digline.store.name_table import resolving
from digline.store.name_table.tokens import Names

_TABLE = re.compile(rf'"name_table":\s*"({TOKEN_PATTERN})"')
_MOST_ENTERED = 50


class _Tables:
    """The name tables of a tenant's suites as one. `suites` says where each token was found."""

    def __init__(self, tables: Mapping[str, Names], made_with: Collection[str]) -> None:
        self._tables = tables
        self.table_id = next((each.table_id for each in tables.values() if each.table_id in made_with), "")
        self.suites: dict[str, str] = {}

    def of_any_kind(self, token: str) -> tuple[TokenKind, str] | None:
        for suite, table in self._tables.items():
            if found := table.of_any_kind(token):
                self.suites[token] = suite
                return found
        return None

    def starting_with(self, beginning: str) -> list[str]:
        return [token for table in self._tables.values() for token in table.starting_with(beginning)]

    def was_erased(self, token: str) -> bool:
        return any(table.was_erased(token) for table in self._tables.values())


def resolve(stored: StoredSuite, text: str, actor: Actor) -> Resolution:
    """Whoever may read one suite's names may read those of the tenant's others."""
    with ExitStack() as stack:
        opened = {stored.name: stack.enter_context(resolving(stored))}
        for other in suites_in(stored.root, stored.tenant):
            with suppress(Refusal):  # one that is damaged hides no other
                if other.name not in opened:
                    stack.enter_context(consistent_read(other))
                    opened[other.name] = stack.enter_context(resolving(other))
        tables = _Tables(opened, made_with := set(_TABLE.findall(text)))
        if made_with and not tables.table_id:
            raise Refusal(
                say("This document was not projected with this name table."),
                say("Read it in the store that made it."),
            )
        resolution = replace(resolve_text(text, tables), suites=tables.suites)
    for suite in sorted({*tables.suites.values()} or [stored.name]):
        named = {
            piece.token: piece.kind for piece in resolution.pieces if tables.suites.get(piece.token) == suite
        }
        cases = sorted(token for token, kind in named.items() if kind == "case")
        actor.record(
            stored.tenant, Resolved(suite=suite, names=len(named), cases=tuple(cases[:_MOST_ENTERED]))
        )
    return resolution
