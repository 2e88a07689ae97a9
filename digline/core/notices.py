"""What a notification is about. It has no place for a name, or for a text that anyone typed."""

from typing import Literal

import msgspec

from digline.core.gate.verdict import Tally
from digline.core.roles import Role

NoticeKind = Literal[
    "bad_run", "good_again", "attempt_failed", "request", "question", "reply", "stand_in", "baseline", "test"
]
# What a person can choose to hear of.
Interest = Literal["runs", "requests", "questions", "releases", "baselines"]

INTEREST_IN: dict[NoticeKind, Interest] = {
    "bad_run": "runs",
    "good_again": "runs",
    "attempt_failed": "runs",
    "request": "requests",
    "question": "questions",
    "reply": "releases",
    "stand_in": "releases",
    "baseline": "baselines",
}
USUAL_INTERESTS: dict[Role, tuple[Interest, ...]] = {
    "owner": ("runs", "requests", "questions"),
    "editor": (),
    "reader": (),
    "house": ("releases", "baselines"),
}


class Notice(msgspec.Struct, frozen=True, omit_defaults=True):
    """Anyone at the house may read all of it, whatever the owner shows: `run` is an opaque id."""

    kind: NoticeKind
    tenant: str
    suite: str
    run: str = ""
    case: str = ""  # its token
    request: str = ""
    tally: Tally | None = None
