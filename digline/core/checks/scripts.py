"""What the checks need to know about writing other than plain Latin."""

import unicodedata

from digline.core.outputs import nfc

# A letter of a script that puts no space between words, with its marks.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Javanese}]\p{M}*"
)


def fold_case(text: object) -> str:
    """Fold case for comparing. As in Python's `re`, the dotted and the dotless i of Turkish are both an i."""
    folded = unicodedata.normalize("NFD", str(text)).casefold()
    return nfc(
        folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    )


def word_counts(text: str) -> tuple[int, int]:
    """The fewest and the most words that this can be. Without spaces, only a dictionary could tell."""
    fewest = len(text.split())
    if text.isascii():
        return fewest, fewest
    import regex

    return fewest, len(regex.sub(UNSPACED, r" \g<0> ", text).split())


def latin_forms(text: str) -> str:
    """Normalise spaces, hyphens, widths and digits to those that a pattern for Latin text expects."""
    if text.isascii():
        return text
    import regex

    text = unicodedata.normalize("NFKC", text).replace("\N{HYPHEN}", "-")
    text = regex.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)
    return regex.sub(f"(?:{UNSPACED})+", r" \g<0> ", text)
