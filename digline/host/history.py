"""What happened to a suite over time: which model answered, and what people decided."""

from dataclasses import dataclass, replace
from datetime import datetime

from digline.core import timeline
from digline.core.document.run import Run
from digline.core.refusals import Refusal, Unreadable
from digline.host.clock import parse_moment
from digline.store.baselines import read_baseline
from digline.store.layout import StoredSuite
from digline.store.register import (
    Decision,
    read_register,
)
from digline.store.runs import read_run, run_keys


@dataclass(frozen=True, slots=True)
class History:
    """`runs` are oldest first, and hold no cases."""

    runs: list[Run]
    baseline: Run | None
    spans: list[timeline.Span]
    rolls: list[timeline.Roll]
    spreads: list[timeline.Spread]
    decisions: list[Decision]
    unreadable: list[Refusal]
    damaged_decisions: int


def read_history(stored: StoredSuite, since: datetime | None, until: datetime | None) -> History:
    def in_window(text: str) -> bool:
        moment = parse_moment(text)
        return (since or moment) <= moment <= (until or moment)

    runs: list[Run] = []
    unreadable: list[Refusal] = []
    for key in reversed(run_keys(stored)):
        try:
            run = read_run(stored, key)
        except Unreadable as refusal:
            unreadable.append(refusal)
        else:
            runs += [replace(run, results=())] if in_window(run.created_at) else []
    baseline, register = read_baseline(stored), read_register(stored)
    spans = list(timeline.spans(runs))
    return History(
        runs,
        baseline,
        spans,
        list(timeline.rolls(spans)),
        list(timeline.spreads(runs, baseline)),
        [decision for decision in register.decisions if in_window(decision.recorded_at)],
        unreadable,
        register.damaged_lines,
    )
