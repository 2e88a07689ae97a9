"""JSON as the store spells it: UTF-8, with sorted keys."""

import codecs
from typing import Any

import msgspec

from digline.core.validation import storable

_encode = msgspec.json.Encoder(order="sorted").encode


def json_line(record: Any) -> bytes:
    """On one line, without its newline."""
    try:
        return _encode(record)
    except UnicodeEncodeError:  # a model's answer can be cut off in the middle of a character
        return _encode(_storable(msgspec.to_builtins(record)))


def to_json(record: Any) -> bytes:
    """With two spaces and a final newline: the layout of every JSON file in a store."""
    return msgspec.json.format(json_line(record), indent=2) + b"\n"


def without_bom(payload: str | bytes) -> bytes:
    """A file's JSON, without the byte-order mark that an editor may have given it."""
    return (payload.encode() if isinstance(payload, str) else payload).removeprefix(codecs.BOM_UTF8)


def _storable(data: Any) -> Any:
    if isinstance(data, dict):
        return {_storable(key): _storable(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_storable, data))
    return storable(data) if isinstance(data, str) else data
