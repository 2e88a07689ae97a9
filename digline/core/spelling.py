"""Text as a reader would call it the same: whatever its case, accents and kinds of apostrophe."""

import re
import unicodedata

from digline.core.outputs import nfc

_ALIKE = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)
# Not the marks of other scripts, such as the vowels of Hindi, without which a word is another.
_ACCENTS = re.compile("[\u0300-\u036f]")
_BEYOND_ASCII = re.compile("[^\x00-\x7f]+")  # folding is slow, and most of a text needs none


def plain(text: str) -> str:
    """So that `niccolo` finds Niccolò."""
    text = text.lower().replace("`", "'")
    return text if text.isascii() else _BEYOND_ASCII.sub(lambda found: _folded(found[0]), text)


def _folded(text: str) -> str:
    return nfc(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_ALIKE)).casefold()))
