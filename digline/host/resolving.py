"""Reading what the house is talking about."""

import codecs
import re

from digline.core.perimeter.classification import TOKEN_PATTERN
from digline.core.perimeter.resolution import Resolution, resolve_text
from digline.core.refusals import Refusal
from digline.core.wording import say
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
    actor.does(stored.tenant, "resolved", stored.name, names=count, cases=cases[:_MOST_ENTERED])
    return resolution


def text_of(data: bytes) -> str:
    """A log may be in any encoding. Tokens are ASCII, so a wrong guess spoils only the words around them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell writes
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
