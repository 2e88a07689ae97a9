"""The language that a browser asks for."""

import re

from digline.report.language import LANGUAGES, SOURCE_LANGUAGE

_WISH = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*")


def preferred_language(accept_language: str) -> str:
    wishes = filter(None, map(_WISH.fullmatch, accept_language.lower().split(",")))
    weighted = [(wish[1], float(wish[2] or 1)) for wish in wishes if wish[1] in LANGUAGES]
    best = max(weighted, key=lambda wish: wish[1], default=None)
    return best[0] if best and best[1] else SOURCE_LANGUAGE
