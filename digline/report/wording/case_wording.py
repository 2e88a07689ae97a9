"""What became of a case, in words."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from digline.core.comparison.coverage import LostCase
from digline.core.perimeter.erased_cases import erased_token
from digline.core.phrases import Phrase, say

# In the order in which they are read.
Section = Literal[
    "worse",
    "unjudged",
    "excused",
    "failing",
    "discounted",
    "better",
    "chance",
    "suspended",
    "new",
    "gone",
    "known",
    "steady",
    "passing",
]


class SectionWording(NamedTuple):
    """The `title` of a list of such cases, the `word` for one of them, and the `sentence` atop its page."""

    tone: str
    symbol: str
    title: Phrase
    word: Phrase
    sentence: Phrase


SECTIONS: dict[Section, SectionWording] = {
    "worse": SectionWording(
        "worse", "worse", say("Cases that got worse"), say("Got worse"), say("This case got worse.")
    ),
    "unjudged": SectionWording(
        "unjudged",
        "unjudged",
        say("Cases that could not be judged"),
        say("Not judged"),
        say("This case could not be judged."),
    ),
    "excused": SectionWording(
        "loosened",
        "loosened",
        say("Cases that pass only under the looser rules"),
        say("Passes under looser rules"),
        say("This case passes only under the looser rules."),
    ),
    "failing": SectionWording(
        "worse",
        "failed",
        say("Cases that fail a check that has no baseline"),
        say("Fails"),
        say("This case fails a check that has no baseline."),
    ),
    "discounted": SectionWording(
        "loosened",
        "worse",
        say("Cases that are worse, and not counted"),
        say("Worse, not counted"),
        say("This case is worse than in the baseline, and is not counted against this run."),
    ),
    "better": SectionWording(
        "not_worse", "better", say("Cases that got better"), say("Got better"), say("This case got better.")
    ),
    "chance": SectionWording(
        "neutral",
        "unstable",
        say("Unsteady cases"),
        say("Unsteady"),
        say("This case is unsteady: its answers vary, and nothing shows that it changed."),
    ),
    "suspended": SectionWording(
        "neutral",
        "pause",
        say("Cases that were set aside"),
        say("Set aside"),
        say("This case was set aside."),
    ),
    "new": SectionWording(
        "neutral", "plus", say("New cases"), say("New"), say("This case is not in the baseline.")
    ),
    "gone": SectionWording(
        "neutral",
        "neutral",
        say("Cases that are gone"),
        say("Gone"),
        say("This case is in the baseline, and not in this run."),
    ),
    "known": SectionWording(
        "baseline",
        "failed",
        say("Known failures"),
        say("Known failure"),
        say("This case fails with the approved version too, so it is not held against this run."),
    ),
    "steady": SectionWording(
        "neutral", "steady", say("Cases that held steady"), say("Steady"), say("This case held steady.")
    ),
    "passing": SectionWording(
        "not_worse", "not_worse", say("Cases that pass"), say("Passes"), say("This case passes.")
    ),
}

ERASED = say("Erased case")


def case_name(case_id: str) -> Phrase | str:
    return ERASED if erased_token(case_id) else case_id


_FIELDS = {
    "vars": say("What is asked"),
    "expected": say("Expected"),
    "context": say("Context"),
    "must_say": say("Must say"),
    "must_not_say": say("Must not say"),
    "also_accepted": say("Also accepted"),
    "turns": say("Conversation"),
    "suspended": say("Reason to set it aside"),
    "metadata": say("Other data"),
    "column_notes": say("Notes"),
    "label": say("Positive or negative"),
    "group": say("Group"),
    "canary": say("Sentinel"),
    "calibration": say("Calibration"),
}


def field_name(name: str) -> Phrase | str:
    return _FIELDS.get(name, name)


def field_names(names: Iterable[str]) -> list[Phrase | str]:
    return list(map(field_name, names))


def how_lost(case: LostCase) -> Phrase:
    if case.respelt:
        return say(
            "absent, but {id} is new and differs only in letter case or spacing", id=repr(case.respelt)
        )
    return {"absent": say("not in this run"), "suspended": say("set aside")}[case.how]
