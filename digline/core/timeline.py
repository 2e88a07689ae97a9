"""The periods in which each model served a suite, and the changes between them. No verdict depends on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from digline.core.aggregates import coverage
from digline.core.document.parts import SystemConfig
from digline.core.document.run import Run
from digline.core.gate.counting import echoes
from digline.core.perimeter.redaction import redact_config
from digline.core.verdicts import Verdict

ModelRole = Literal["target", "judge"]
Absence = Literal["declared_nothing", "several_judges", "withheld", "not_reported", "echoed"]


@dataclass(frozen=True, slots=True)
class Identity:
    """The models that were asked for, and the one that answered or why that is not known."""

    provider: str
    sent: tuple[str, ...]
    answered: str | None = None
    absence: Absence | None = None


@dataclass(frozen=True, slots=True)
class Span:
    side: ModelRole
    identity: Identity
    first_seen: str
    last_seen: str
    runs: int
    environments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Roll:
    """Another model began to answer to the same request."""

    side: ModelRole
    provider: str
    sent: str
    before: str | None
    after: str | None
    last_before: str
    first_after: str
    silent_between: int


@dataclass(frozen=True, slots=True)
class Spread:
    """One aggregate of the newest run, beside the earlier runs that measured the same thing."""

    name: str
    latest: float | None
    reference: float | None
    low: float | None
    high: float | None
    within_run_low: float | None
    within_run_high: float | None
    runs: int
    commits: int
    unidentified: int
    versions: tuple[str, ...]
    excluded: dict[str, int]


def identity(run: Run, side: ModelRole) -> Identity:
    config: SystemConfig = redact_config(run.target_config if side == "target" else run.judge_config)
    if len(config.identities) > 1:
        return Identity("", config.identities, absence="several_judges")
    if "model" not in config.values:
        return Identity("", (), absence="declared_nothing")
    asked = (str(config.values.get("provider") or ""), (str(config.values["model"]),))
    if "resolved_model" in config.withheld:
        return Identity(*asked, absence="withheld")
    if (answered := config.values.get("resolved_model")) is None:
        return Identity(*asked, absence="not_reported")
    return Identity(*asked, absence="echoed") if echoes(config) else Identity(*asked, str(answered))


def spans(runs: Sequence[Run]) -> Iterator[Span]:
    """Stretches of runs, oldest first, that one identity answered. A re-judged run asked no target."""
    measured = [run for run in runs if not run.rejudged_from]
    sides: dict[ModelRole, Sequence[Run]] = {"target": measured, "judge": runs}
    for side, of_side in sides.items():
        for who, pairs in groupby(((identity(run, side), run) for run in of_side), key=lambda pair: pair[0]):
            stretch = [run for _, run in pairs]
            environments = tuple(sorted({run.environment for run in stretch}))
            yield Span(side, who, stretch[0].created_at, stretch[-1].created_at, len(stretch), environments)


def rolls(found: Sequence[Span]) -> Iterator[Roll]:
    identified = [(index, span) for index, span in enumerate(found) if span.identity.answered]
    for (start, before), (end, after) in pairwise(identified):
        old, new = before.identity, after.identity
        same_request = (before.side, old.provider, old.sent) == (after.side, new.provider, new.sent)
        if same_request and old.answered != new.answered:
            silent = sum(span.runs for span in found[start + 1 : end])
            moved = (old.answered, new.answered, before.last_seen, after.first_seen)
            yield Roll(after.side, new.provider, new.sent[0], *moved, silent)


def spreads(runs: Sequence[Run], baseline: Run | None) -> Iterator[Spread]:
    if (latest := next((run for run in reversed(runs) if not run.rejudged_from), None)) is None:
        return
    for verdict in latest.aggregate:
        others = [(run, _unlike(run, latest, verdict)) for run in runs if run is not latest]
        alike = [run for run, why in others if why is None]
        scores = [score for run in alike if (score := _score(run, verdict)) is not None]
        yield Spread(
            name=verdict.name,
            latest=verdict.score.score,
            reference=_score(baseline, verdict) if baseline else None,
            low=min(scores, default=None),
            high=max(scores, default=None),
            within_run_low=verdict.score.sample_min,
            within_run_high=verdict.score.sample_max,
            runs=len(alike),
            commits=len({run.git_commit for run in alike if run.git_commit}),
            unidentified=sum(identity(run, "target").answered is None for run in alike),
            versions=tuple(sorted({run.digline_version for run in alike})),
            excluded=dict(Counter(why for _, why in others if why)),
        )


def _unlike(run: Run, latest: Run, verdict: Verdict) -> str | None:
    twin = _twin(run, verdict)
    reasons = {
        "rejudged": run.rejudged_from,
        "config_hash": run.config_hash != latest.config_hash,
        "unjudged": twin is None or twin.errored,
        "population": twin and coverage(twin.score.metadata) != coverage(verdict.score.metadata),
        "target_config": run.target_config != latest.target_config,
        "judge_config": run.judge_config != latest.judge_config,
        "artifacts": run.artifacts != latest.artifacts,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _twin(run: Run, verdict: Verdict) -> Verdict | None:
    return next((other for other in run.aggregate if other.assertion_id == verdict.assertion_id), None)


def _score(run: Run, verdict: Verdict) -> float | None:
    return twin.score.score if (twin := _twin(run, verdict)) else None
