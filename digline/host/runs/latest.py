"""Why the newest run may not be the one that a gate on `latest` means."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from digline.clock import parse_moment, timestamp
from digline.core.identity import slug
from digline.core.phrases import Phrase, say
from digline.core.refusals import Conflict, Unreadable
from digline.report.language import SOURCE_LANGUAGE
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, read_run
from digline.store.runs.refused import REFUSED_RUNS, refused_runs

Doubt = Literal["refused", "future", "outlasted"]

# Fixed sentences, which the house may be told.
DOUBT_WORDS: dict[Doubt, Phrase] = {
    "refused": say("The last attempt to run the suite failed, so its newest run is out of date."),
    "future": say("The newest run is dated in the future, and hides any that was made since."),
    "outlasted": say(
        "Two runs overlapped, and the one that started earlier ended later. "
        "Either may be the one that is meant."
    ),
}
_CLOCKS_DIFFER_BY = timedelta(minutes=5)


class NotTheLatest(Conflict):
    """Only its `message` is free of the owner's words."""


def doubt_about(stored: StoredSuite, newest: str | None) -> Doubt | None:
    if newest and _is_in_the_future(stored, newest):
        return "future"
    if _refused_since(stored, newest):
        return "refused"
    return "outlasted" if newest and _overlapped_by(stored, newest) else None


def require_meant(stored: StoredSuite, newest: str | None) -> None:
    if (doubt := doubt_about(stored, newest)) is None:
        return
    cause = ""
    if doubt == "refused":
        fix = say("Fix the cause and run the suite again, or name a run with --run KEY.")
        cause = refused_runs(stored, 1)[0].message.get(SOURCE_LANGUAGE, "")
    elif doubt == "future":
        fix = say(
            "Set the clock right, and drop it with: digline delete --run {key}. "
            "Or name a run with --run KEY.",
            key=newest,
        )
    else:
        keys = [_overlapped_by(stored, newest or ""), newest]
        fix = say("They are {keys}. Name one with --run KEY, or use: digline run --compare", keys=keys)
    raise NotTheLatest(DOUBT_WORDS[doubt], fix, cause=cause)


def _refused_since(stored: StoredSuite, newest: str | None) -> bool:
    if not (refused := REFUSED_RUNS.keys(stored)):
        return False
    info = RunDetails(stored, newest).info() if newest else None
    return refused[-1] > max(newest or "", slug(info.started_at) if info else "")


def _is_in_the_future(stored: StoredSuite, key: str) -> bool:
    """A key drops the sign of its time zone, so one that looks late is only a reason to read the run."""
    soon = datetime.now(UTC) + _CLOCKS_DIFFER_BY
    if key <= slug(timestamp(soon)):
        return False
    with suppress(Unreadable):  # which is refused in its own words
        return parse_moment(read_run(stored, key).created_at) > soon
    return False


def _overlapped_by(stored: StoredSuite, key: str) -> str | None:
    """A run that started before this one and ended after it, unless that was deleted since."""
    return next(
        (each for each in RunDetails(stored, key).overlapped_by() if RUNS.file(stored, each).exists()), None
    )
