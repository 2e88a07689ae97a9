"""A built-in check's reason in the reader's language. Runs store it in English, so it is read back."""

import re
from decimal import Decimal
from functools import cache

from digline.core.phrases import Phrase, say

# The first that fits is taken. A value named `part` is itself read back, and one named `n` is a number.
_ANY = ""
_REASONS = (
    say("{text} is not in the answer", text=_ANY),
    say("{text} is in the answer", text=_ANY),
    say("the answer starts with {text}", text=_ANY),
    say("the answer ends with {text}", text=_ANY),
    say("the answer does not start with {text}", text=_ANY),
    say("the answer does not end with {text}", text=_ANY),
    say("the answer matches {text}", text=_ANY),
    say("the answer does not match {text}", text=_ANY),
    say("the answer says what is expected"),
    say("the answer does not say what is expected"),
    say("the answer says what it must, and nothing that it must not"),
    say("the answer is one that was accepted"),
    say("the answer lacks {n1} of {n2} required phrases", n1=_ANY, n2=_ANY),
    say("the answer has {n1} of {n2} forbidden phrases", n1=_ANY, n2=_ANY),
    say(
        "the answer lacks {n1} of {n2} required phrases and has {n3} of {n4} forbidden phrases",
        n1=_ANY,
        n2=_ANY,
        n3=_ANY,
        n4=_ANY,
    ),
    say("the answer equals the expected one"),
    say("the answer differs from the expected one"),
    say("{n1} of {n2} characters differ from the expected answer", n1=_ANY, n2=_ANY),
    say("{n1} characters ({part})", n1=_ANY, part=_ANY),
    say("{n1} words ({part})", n1=_ANY, part=_ANY),
    say("{n1} to {n2} words ({part})", n1=_ANY, n2=_ANY, part=_ANY),
    say("minimum {n1}, maximum {n2}", n1=_ANY, n2=_ANY),
    say("minimum {n1}", n1=_ANY),
    say("maximum {n1}", n1=_ANY),
    say("the answer's script has no spaces between words: count characters instead"),
    say("the answer is a JSON object"),
    say("the answer is a JSON array"),
    say("the answer is a JSON scalar"),
    say("the answer is not JSON: {text}", text=_ANY),
    say("the answer fits the schema"),
    say("the answer breaks the schema at {text}", text=_ANY),
    say("the answer's nesting is over {n1} levels", n1=_ANY),
    say("a pattern took more than {n1} seconds", n1=_ANY),
    say("found no personal data"),
    say("found {n1} {text}", n1=_ANY, text=_ANY),
    say("called [{text}], expected [{other}]", text=_ANY, other=_ANY),
    say("{text} was not called with these arguments", text=_ANY),
    say("{text} was called with these arguments", text=_ANY),
    say("a call has no name, and the verdict depends on it"),
    say("a call cannot be read, and the verdict depends on it"),
    say("the target did not report its tool calls"),
    say("the target did not report a usable {text}", text=_ANY),
    say("{text} is {n1}, over the cap of {n2}", text=_ANY, n1=_ANY, n2=_ANY),
    say("{text} is {n1}, within the cap of {n2}", text=_ANY, n1=_ANY, n2=_ANY),
    say("the answer is {text}, and this check reads {other}", text=_ANY, other=_ANY),
    say("the answer is {text}, and the expected one is {other}", text=_ANY, other=_ANY),
    say("the answer makes no claim"),
    say("the case has no expected answer"),
    say("the case has no expected text"),
    say("the case has no phrases, and no expected text"),
    say("the case has no context to be faithful to"),
    say("the judge abstained: {text}", text=_ANY),
    say("the judge failed: {text}", text=_ANY),
    say("the check raised {text}", text=_ANY),
    say("only {n1} of {n2} samples agree, too few to trust", n1=_ANY, n2=_ANY),
    say("{n1}/{n2}, with {n3} cases counted", n1=_ANY, n2=_ANY, n3=_ANY),
    say("there is nothing to divide by, with {n1} cases counted", n1=_ANY),
)
_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]{1,2})?"
_LONGEST = 500  # past it, the words are a judge's


def reason(stored: str) -> Phrase | str:
    """Any other reason stays as it is."""
    return _read_back(stored) if len(stored) <= _LONGEST else stored


def _read_back(stored: str) -> Phrase | str:
    for phrase, pattern in _patterns():
        if found := pattern.fullmatch(stored):
            return Phrase(
                phrase.message, {name: _value(name, text) for name, text in found.groupdict().items()}
            )
    return stored


def _value(name: str, text: str) -> object:
    return _read_back(text) if name == "part" else Decimal(text) if name.startswith("n") else text


@cache
def _patterns() -> list[tuple[Phrase, re.Pattern[str]]]:
    def group(found: re.Match[str]) -> str:
        return f"(?P<{found[1]}>{_NUMBER if found[1].startswith('n') else '.*'})"

    return [
        (each, re.compile(re.sub(r"\\{(\w+)\\}", group, re.escape(each.message)), re.DOTALL))
        for each in _REASONS
    ]
