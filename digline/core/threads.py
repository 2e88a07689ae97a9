"""What the house and the owner's people say about a run or a case, as far as both may read it."""

from typing import Literal, NamedTuple

import msgspec

from digline.core.document.parts import Record
from digline.core.findings.finding import kind_in
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import storable

LONGEST_TEXT = 4000
MOST_IN_A_THREAD = 200  # from each side

MessageKind = Literal["question", "reply", "stand_in"]
# How a stand-in did, beside the case that it stands for.
Likeness = Literal["same", "different", "passes", "untried"]


class Subject(NamedTuple):
    """What a thread is about: a run's key, and perhaps in `case` a case's token or a finding's code."""

    run: str
    case: str = ""

    @property
    def token(self) -> str:
        return "" if kind_in(self.case) else self.case


class Message(Record, frozen=True):
    """The house wrote it, or an owner released it. `by` names only the house's accounts and tokens."""

    id: str
    kind: MessageKind
    at: str
    text: str  # of a stand-in, the case as JSON
    by: str = ""
    likeness: Likeness | None = None
    gone: Literal["withdrawn", "hidden"] | None = None


class SharedThread(msgspec.Struct, frozen=True):
    """A thread as the API gives it. A later release may add to it, and to its messages."""

    class Entry(msgspec.Struct, frozen=True):
        id: str
        kind: str
        at: str
        text: str
        by: str = ""
        likeness: str | None = None
        gone: str | None = None

    run: str
    case: str | None
    closed: bool
    passes_in: str | None
    messages: list[Entry]
    finding: str | None = None  # its kind


def require_message(typed: str) -> str:
    """With one kind of line end, since a browser sends another than it counts."""
    text = typed.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise Refusal(say("The message is empty."), say("Write something first."))
    if len(text) > LONGEST_TEXT:
        raise Refusal(
            say("The message has {n} characters, and the limit is {most}.", n=len(text), most=LONGEST_TEXT),
            say("Shorten the text, and send it again."),
        )
    return storable(text)
