"""Reading a file that a person saved: up to a limit, and in whichever encoding they chose."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from digline.core.ceilings import DOCUMENT, MEGABYTE, Ceiling
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal

_WINDOWS = "windows-1252"

# It warns in English of what `text_of` refuses in the reader's language.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class Decoded(NamedTuple):
    """A text and its encoding, which is None if it is no expected one and the text is a best effort."""

    text: str
    encoding: str | None


def read_bytes(path: Path, ceiling: Ceiling = DOCUMENT) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            ceiling.require(size, str(path), os.environ)
            parts = [file.read(size)]
            while part := file.read(MEGABYTE):  # a pipe states no size
                parts.append(part)
                ceiling.require(size := size + len(part), str(path), os.environ)
            return b"".join(parts)
    except OSError as error:
        raise Refusal(
            say("{path} cannot be read.", path=str(path)),
            say("Check the path and its permissions."),
            cause=error.strerror or "",
        ) from None


def read_text(path: Path) -> str:
    return text_of(read_bytes(path), str(path))


def log_note(note: Phrase) -> None:
    """Log how a file was understood, where that was not the only way."""
    logging.getLogger("digline").warning(note)


def text_of(data: bytes, source: str, note: Callable[[Phrase], None] = log_note) -> str:
    """Decode Unicode, or with a note, Windows-1252. Anything else is refused."""
    text, encoding = decode(data)
    if text and encoding is None:
        message = say("{path} is not text in UTF-8, UTF-16 or Windows-1252.", path=source)
        raise Refusal(message, say("Save it as UTF-8."))
    if encoding == _WINDOWS:
        note(say("{path} is not UTF-8, so it was read as Windows-1252.", path=source))
    return text


def as_utf8(data: bytes, source: str) -> bytes:
    """Convert a document that may be large to UTF-8. One in ASCII is not copied."""
    return data if data.isascii() else text_of(data, source).encode()


def decode(data: bytes) -> Decoded:
    """Decode as the byte-order mark says, and without one, as UTF-8 or else Windows-1252."""
    from bs4 import UnicodeDammit

    # As utf-8-sig, UTF-8 also loses the second mark that saving a file again can add.
    read = UnicodeDammit(data, user_encodings=["utf-8-sig", _WINDOWS], exclude_encodings=["utf-8"])
    text, used = read.unicode_markup or "", read.original_encoding or ""
    expected = used.startswith("utf-") or (used == _WINDOWS and not read.detector.sniffed_encoding)
    # UTF-16 without its mark comes out with a NUL beside each letter.
    damaged = read.contains_replacement_characters or "\0" in text[:2]
    return Decoded(text, used if expected and not damaged else None)
