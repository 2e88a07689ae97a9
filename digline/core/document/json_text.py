"""JSON text, spelt as Python's own encoder spells it, which is how documents are stored."""

import json
import re
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder(order="sorted")

# In indented JSON a line that ends with a digit ends with a number, so these never match inside a string.
_EXPONENT = re.compile(rb"e(-?\d+)(?=,?\n)")
_TINY = re.compile(rb"0\.0000(?<=[ -]0\.0000)\d+(?=,?\n)")


def exact_line(record: Any) -> bytes:
    """With sorted keys. A number that is not finite is an error."""
    data = msgspec.to_builtins(record)
    text = json.dumps(data, sort_keys=True, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    try:
        return text.encode()
    except UnicodeEncodeError:  # half of a surrogate pair is no character, so it is spelt out
        return re.sub("[\ud800-\udfff]", lambda half: f"\\\\u{ord(half[0]):04x}", text).encode()


def quick_line(record: Any) -> bytes:
    """Six times faster, but with 1e-6 for 1e-06, and null for a number that is not finite."""
    try:
        return _ENCODER.encode(record)
    except UnicodeEncodeError:
        return exact_line(record)


def indented(text: bytes) -> bytes:
    """Either kind of line as a file has it: two spaces, Python's numbers and a final newline."""
    text = msgspec.json.format(text, indent=2)  # under one name, so that only two copies are ever held
    text = _EXPONENT.sub(lambda found: b"e%+03d" % int(found[1]), text)
    text = _TINY.sub(lambda found: b"%r" % float(found[0]), text)
    return text + b"\n"


def to_json(record: Any) -> bytes:
    """Sorted keys, two spaces and a final newline: the layout of every JSON file in a store."""
    return indented(exact_line(record))
