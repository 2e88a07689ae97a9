"""The least that the house can be told of a run: a state and a few counts, under an opaque id."""

import hashlib
import re

import msgspec

from digline.core.gate.headline import Cause, Caution, Headline, State, tone_of

OPAQUE_ID_PATTERN = "r[0-9a-f]{15}"


class Tally(msgspec.Struct, frozen=True):
    """Each count is of cases, so the code under test cannot make one larger than the suite."""

    state: State
    exit_code: int
    unjudged_causes: tuple[Cause, ...]
    cautions: tuple[Caution, ...]
    cases: int
    passing_cases: int
    failing_cases: int
    unjudged: int
    worse_cases: int
    better_cases: int

    @property
    def tone(self) -> State:
        return tone_of(self.state, self.cautions)


def tally_of(headline: Headline) -> Tally:
    return Tally(
        headline.state,
        headline.exit_code,
        tuple(headline.unjudged_causes),
        tuple(headline.cautions),
        headline.cases,
        headline.passing_cases,
        headline.failing_cases,
        headline.unjudged,
        max(headline.worse_cases, headline.fallen_cases),
        headline.better_cases,
    )


def opaque_id(key: str) -> str:
    """Made from the key's time alone, since the suite chooses the digest at its end."""
    return "r" + hashlib.sha256(key.rpartition("-")[0].encode(errors="replace")).hexdigest()[:15]


def is_opaque_id(text: str) -> bool:
    return re.fullmatch(OPAQUE_ID_PATTERN, text) is not None
