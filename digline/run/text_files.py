"""Reading the files that a suite names."""

from json import detect_encoding
from pathlib import Path

from digline.core.refusals import Refusal
from digline.core.wording import say


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal(
            say("{path} cannot be read.", path=str(path)),
            say("Check the path and its permissions."),
            cause=error.strerror or "",
        ) from None


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    data = read_bytes(path)
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = say("{path} is not UTF-8 text, from line {line}.", path=str(path), line=str(line))
        raise Refusal(message, say("Save it as UTF-8.")) from None
