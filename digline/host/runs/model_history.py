"""What happened to a suite over time: which model answered, and what people decided."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

import msgspec

from digline.clock import parse_moment
from digline.core import timeline
from digline.core.document.classification import is_run_key
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.core.timeline import identity
from digline.core.validation import invalid
from digline.report.json_output import OUTPUT_VERSION, Json
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.register import (
    Decision,
    read_register,
)
from digline.store.runs.documents import read_run, run_keys


@dataclass(frozen=True, slots=True)
class ModelHistory:
    """`runs` are oldest first, and hold no cases."""

    runs: list[Run]
    baseline: Run | None
    spans: list[timeline.Span]
    rolls: list[timeline.Roll]
    spreads: list[timeline.Spread]
    decisions: list[Decision]
    unreadable: list[Refusal]
    damaged_decisions: int


def read_history(stored: StoredSuite, since: datetime | None, until: datetime | None) -> ModelHistory:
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
    return ModelHistory(
        runs,
        baseline,
        spans,
        list(timeline.rolls(spans)),
        list(timeline.spreads(runs, baseline)),
        [decision for decision in register.decisions if in_window(decision.recorded_at)],
        unreadable,
        register.damaged_lines,
    )


def window(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """A date alone as `until` includes its whole day."""
    start, end = _moment("since", since), _moment("until", until)
    if end and until and len(until) <= len("2026-03-31"):
        end = end.replace(hour=23, minute=59, second=59, microsecond=999_999)
    return start, end


def _moment(name: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else parse_moment(text)
    except ValueError:
        raise invalid(name, text, say("Give a date such as 2026-03-31, or an ISO 8601 time.")) from None


def history_json(
    stored: StoredSuite, history: ModelHistory, since: datetime | None, until: datetime | None
) -> Json:
    runs, baseline = history.runs, history.baseline
    spans = [asdict(span) for span in history.spans]
    return {
        "output_version": OUTPUT_VERSION,
        "tenant": stored.tenant,
        "suite": stored.name,
        "window": {"since": since and since.isoformat(), "until": until and until.isoformat()},
        "runs": len(runs),
        "first": runs[0].created_at if runs else None,
        "last": runs[-1].created_at if runs else None,
        "reference": baseline
        and {
            "key": baseline.key,
            "created_at": baseline.created_at,
            "promoted_at": baseline.promoted_at or None,
            "target": asdict(identity(baseline, "target")),
            "judge": asdict(identity(baseline, "judge")),
        },
        "spans": [span.pop("identity") | span for span in spans],
        "rolls": [asdict(roll) for roll in history.rolls],
        "spread": [asdict(spread) for spread in history.spreads],
        "replays": [
            {"key": r.key, "created_at": r.created_at, "source": r.rejudged_from}
            for r in runs
            if r.rejudged_from
        ],
        "register": msgspec.to_builtins(history.decisions),
        "register_torn": bool(history.damaged_decisions),
        "unreadable": len(history.unreadable),
    }


def nameless_history_json(history: ModelHistory) -> Json:
    """When things happened, without the names of models, measures or settings."""
    return {
        "output_version": OUTPUT_VERSION,
        "runs": len(history.runs),
        "unreadable": len(history.unreadable),
        "spans": [
            {"side": span.side, "first_seen": span.first_seen, "last_seen": span.last_seen, "runs": span.runs}
            for span in history.spans
        ],
        "rolls": [
            {"side": roll.side, "last_before": roll.last_before, "first_after": roll.first_after}
            for roll in history.rolls
        ],
        "register": [
            {"recorded_at": each.recorded_at, "disposition": each.disposition, "run": {"key": each.run.key}}
            for each in history.decisions
            if is_run_key(each.run.key)
        ],
    }
