"""A refusal as the text of a tool error."""

from dataclasses import replace

from digline.core.perimeter.classification import is_run_key
from digline.core.refusals import Refusal, Unreadable
from digline.core.wording import Phrase
from digline.mcp.answers import Served


def in_words(refusal: Refusal, served: Served) -> str:
    # The cause can quote a stored answer, or when names are kept back, a name.
    cause = "" if served.projected or isinstance(refusal, Unreadable) else refusal.cause
    parts = [refusal.message, cause, refusal.fix]
    text = " ".join(served.words.spell(_blanked(p) if served.projected else p) for p in parts if p)
    return text.encode(errors="backslashreplace").decode()


def _blanked(value: object) -> object:
    """Our own sentences stay, with their counts and keys. Whatever else was filled in may be the owner's."""
    if isinstance(value, Phrase):
        return replace(value, values={name: _blanked(each) for name, each in value.values.items()})
    return value if isinstance(value, int) or is_run_key(value) else "…"
