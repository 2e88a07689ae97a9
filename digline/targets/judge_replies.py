"""Finding a judge's verdict among its reasoning and its prose. Nothing is repaired, and nothing guessed."""

import json
import re
from collections.abc import Sequence
from typing import Any

from digline.targets.reasoning import MARKER, closing_group

_TOKEN = re.compile(MARKER + "|[{}]")


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[key] is not value and found[key] != value for key, value in pairs):
        raise ValueError("a key is given twice")
    return found


# Models put raw newlines in strings.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)


def find_verdict(reply: str, keys: Sequence[str]) -> dict[str, Any]:
    """The JSON object that has these keys. Raises ValueError, and never quotes the reply."""
    objects, rest = _objects_after_reasoning(reply)
    found = [each for each in objects if all(key in each for key in keys)]
    if not found:
        raise ValueError(f"the reply has no JSON object with {' and '.join(keys)}")
    # One of them may be quoted from the answer under judgement.
    unreadable = any(re.search(rf"""["']{key}["']\s*:\s*["']?[-.\d]""", rest) for key in keys)
    if unreadable or any(each[key] != found[-1][key] for each in found[:-1] for key in keys):
        raise ValueError("the reply has several verdicts, and they differ")
    return found[-1]


def stated_pass(verdict: dict[str, Any]) -> bool | None:
    """The pass or fail that a model often adds unasked, if there is one."""
    words = {str(verdict.get(key)).lower() for key in ("pass", "passed")}
    return False if "false" in words else True if "true" in words else None


def _objects_after_reasoning(reply: str) -> tuple[list[dict[str, Any]], str]:
    """The JSON objects after any reasoning, and the text around them. A marker in a string is text."""
    objects: list[dict[str, Any]] = []
    around, kept_from = "", 0
    position, awaited, open_braces = 0, None, 0
    while token := _TOKEN.search(reply, position):
        position = token.end()
        if token.lastgroup:
            # Some servers put the opening marker in the prompt, so a closing one is enough.
            if awaited in (None, token.lastgroup):
                awaited = closing_group(token)
            objects, open_braces = [], 0
            around, kept_from = "", position
        elif token[0] == "}":
            open_braces = max(0, open_braces - 1)
        elif open_braces:  # a part of a broken object is no verdict
            open_braces += 1
        else:
            try:
                value, position = _DECODER.raw_decode(reply, token.start())
                objects.append(value)
                around, kept_from = around + reply[kept_from : token.start()], position
            except (ValueError, RecursionError):
                open_braces = 1
    if awaited:
        raise ValueError("the reply ends inside its reasoning")
    return objects, around + reply[kept_from:]
