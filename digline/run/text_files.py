"""Reading the files that a suite names."""

import logging
import os
import re
from json import detect_encoding
from pathlib import Path

from digline.core.ceilings import DOCUMENT, MEGABYTE, Ceiling
from digline.core.refusals import Refusal
from digline.core.wording import say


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
    return decoded(read_bytes(path), path)


def decoded(data: bytes, path: Path, *, or_windows: bool = False) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark. `or_windows` admits Windows-1252, with a note."""
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        # A file that is mostly UTF-8 is damaged, and to read it otherwise would garble the rest.
        plausible = or_windows and error.encoding == "utf-8" and _mostly_not_utf8(data)
    if plausible and "\ufffd" not in (text := data.decode("cp1252", errors="replace")):
        note = say("{path} is not UTF-8, so it was read as Windows-1252.", path=str(path))
        logging.getLogger("digline").warning(note)
        return text
    message = say("{path} is not UTF-8 text, from line {line}.", path=str(path), line=str(line))
    raise Refusal(message, say("Save it as UTF-8."))


def _mostly_not_utf8(data: bytes) -> bool:
    """Two letters of Windows-1252, as in `É»`, can be valid UTF-8 by chance."""
    beyond_ascii = re.findall(r"[^\x00-\x7f]", data.decode(errors="replace"))
    return 2 * beyond_ascii.count("\ufffd") >= len(beyond_ascii)
