"""Text from a document, with nothing in it that a screen would act on or hide."""

import re

# Control characters, those that reverse the direction of text, and those that XML or UTF-8 cannot hold.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PLAIN = bytes(range(32, 127)) + b"\t\n\r"
_NOT_PLAIN = re.compile(r"[^ -~\t\n\r]+")


def visible(text: str) -> str:
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def on_a_page(text: str) -> str:
    """There, tabs and line ends do no harm."""
    if not _HIDDEN.search(
        text.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")
    ):
        return text  # found out several times sooner
    return _NOT_PLAIN.sub(lambda found: visible(found[0]), text)
