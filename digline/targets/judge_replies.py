"""Finding a judge's verdict among its reasoning and its prose. Nothing is repaired, and nothing guessed."""

import json
import re
from collections.abc import Sequence
from typing import Any

_LANDMARK = re.compile(r"</?think(?:ing)?>|[{}]")
_DECODER = json.JSONDecoder(strict=False)  # models put raw newlines in strings


def object_in(reply: str, keys: Sequence[str]) -> dict[str, Any]:
    """The JSON object that has these keys. Raises ValueError, and never quotes the reply."""
    found = [each for each in _stated_objects(reply) if all(key in each for key in keys)]
    if not found:
        raise ValueError(f"the reply has no JSON object with {' and '.join(keys)}")
    # One of them may be quoted from the answer under judgement.
    if any(each[key] != found[-1][key] for each in found[:-1] for key in keys):
        raise ValueError("the reply has several verdicts, and they differ")
    return found[-1]


def _stated_objects(reply: str) -> list[dict[str, Any]]:
    """Those after any reasoning. An object is read whole first, so a tag in its strings is only text."""
    objects: list[dict[str, Any]] = []
    position, thinking, open_braces = 0, False, 0
    while landmark := _LANDMARK.search(reply, position):
        position = landmark.end()
        if landmark[0].startswith("<"):
            # Some servers put the opening tag in the prompt, so a closing one is enough.
            objects, thinking, open_braces = [], not landmark[0].startswith("</"), 0
        elif landmark[0] == "}":
            open_braces = max(0, open_braces - 1)
        elif open_braces:  # a part of a broken object is no verdict
            open_braces += 1
        else:
            try:
                value, position = _DECODER.raw_decode(reply, landmark.start())
                objects.append(value)
            except (ValueError, RecursionError):
                open_braces = 1
    if thinking:
        raise ValueError("the reply ends inside its reasoning")
    return objects
