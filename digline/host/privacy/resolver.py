"""Reading what the house is talking about."""

import re

from digline.core.document.classification import TOKEN_PATTERN
from digline.core.events import Resolved
from digline.core.perimeter.resolution import Resolution, resolve_text
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.activity import Actor
from digline.store.layout import StoredSuite
from digline.store.name_table import resolving

_TABLE = re.compile(rf'"name_table":\s*"({TOKEN_PATTERN})"')
_MOST_ENTERED = 50


def resolve(stored: StoredSuite, text: str, actor: Actor) -> Resolution:
    with resolving(stored) as names:
        if (made_with := set(_TABLE.findall(text))) and names.table_id not in made_with:
            raise Refusal(
                say("This document was not projected with this name table."),
                say("Read it in the store that made it."),
            )
        resolution = resolve_text(text, names)
    cases = sorted({piece.token for piece in resolution.pieces if piece.kind == "case"})
    count = resolution.count("named")
    actor.record(stored.tenant, Resolved(suite=stored.name, names=count, cases=tuple(cases[:_MOST_ENTERED])))
    return resolution
