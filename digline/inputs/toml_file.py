"""Reading a TOML file that a person wrote."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from digline.core.ceilings import require_shallow
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.inputs.declarations import located
from digline.inputs.text_files import read_text


def read_toml(path: Path) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", read_text(path))
    with located(path.name):
        try:
            document = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise Refusal(
                say("This is not valid TOML."), _stray_character(text, str(error)), cause=str(error)
            ) from None
        require_shallow(document)
    return document


def _stray_character(text: str, complaint: str) -> Phrase | None:
    """The fix for a pasted character that looks like nothing, or like the right one."""
    if place := re.search(r"at line (\d+), column (\d+)", complaint):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
        if found.startswith("```"):
            return say("Take out the code fence.")
        if not found[:1].isascii():
            return say(
                "Replace this character there: {name}.", name=unicodedata.name(found[0], ascii(found[0]))
            )
    return None
