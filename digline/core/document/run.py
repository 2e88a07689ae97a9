"""A run of a suite, as a value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from digline.core.ceilings import require_shallow
from digline.core.document.parts import (
    Artifact,
    CalibrationBand,
    ErrorKind,
    RecordedResponse,
    RunUsage,
    SystemConfig,
)
from digline.core.identity import key_of
from digline.core.limits import between
from digline.core.perimeter.claims import verify_claims
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict
from digline.core.wording import say


@dataclass(frozen=True, slots=True)
class CaseResult:
    case_id: str
    verdicts: Sequence[Verdict] = ()
    suspended: str | None = None
    responses: Sequence[RecordedResponse] = ()
    canary: bool = False
    calibration: CalibrationBand | None = None
    error_kind: ErrorKind | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "verdicts", tuple(self.verdicts))
        object.__setattr__(self, "responses", tuple(self.responses))

    @property
    def ordinary(self) -> bool:
        return not self.canary and self.calibration is None

    @property
    def passes(self) -> bool:
        return self.ordinary and {verdict.status for verdict in self.verdicts} == {"pass"}

    @property
    def errored(self) -> bool:
        return "error" in [verdict.status for verdict in self.verdicts]

    @property
    def out_of_band(self) -> bool:
        """Whether a calibration was missed. A band that binds no verdict counts: it could never fire."""
        if (band := self.calibration) is None or self.suspended is not None:
            return False
        scores = [v.score.score for v in self.verdicts if v.assertion_id == band.assertion_id]
        return not scores or any(s is not None and not between(band.low, s, band.high) for s in scores)


@dataclass(frozen=True, slots=True)
class Run:
    tenant: str
    environment: str
    suite: str
    config_hash: str
    created_at: str
    git_commit: str | None = None
    results: Sequence[CaseResult] = ()
    aggregate: Sequence[Verdict] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    artifacts: Mapping[str, Artifact] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()
    target_config: SystemConfig = field(default_factory=SystemConfig)
    judge_config: SystemConfig = field(default_factory=SystemConfig)
    redacted: bool = False
    projected: bool = False
    digline_version: str = ""
    rejudged_from: str | None = None
    promoted_at: str = ""
    resumed_at: tuple[str, ...] = ()
    judge_samples: int = 0
    usage: RunUsage | None = None
    modules_unchecked: tuple[str, ...] | None = None  # None: not recorded, which is not "none"
    name_table: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", tuple(self.results))
        object.__setattr__(self, "aggregate", tuple(self.aggregate))
        require_distinct([case.case_id for case in self.results])
        require_shallow(self.metadata)
        verify_claims(self)

    @property
    def key(self) -> str:
        return key_of(self.created_at, self.config_hash)

    @property
    def nothing_judged(self) -> bool:
        return all(v.errored for case in self.results if case.ordinary for v in case.verdicts)

    def verdicts(self) -> Iterator[Verdict]:
        """Those of every case, then the aggregates."""
        for case in self.results:
            yield from case.verdicts
        yield from self.aggregate

    def without_responses(self) -> Self:
        results = [replace(case, responses=()) if case.responses else case for case in self.results]
        return replace(self, results=results)


def require_distinct(case_ids: Sequence[str]) -> None:
    if len(set(case_ids)) < len(case_ids):
        repeated = Counter(case_ids).most_common(1)[0][0]
        raise Refusal(
            say("The case id {id} is used more than once.", id=repr(repeated)),
            say("Give each case an id of its own."),
        )
