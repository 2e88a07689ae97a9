"""A run of a suite as a value, and the record that it is stored as."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import force_setattr

from digline.core.ceilings import require_shallow
from digline.core.document.claims import verify_claims
from digline.core.document.parts import (
    REDACTED,
    Artifact,
    CalibrationBand,
    ErrorKind,
    RecordedResponse,
    RunUsage,
    SystemConfig,
)
from digline.core.document.schema import RUN_FIELDS, SCHEMA_VERSION, CaseRecord, RunRecord, VerdictRecord
from digline.core.identity import canonical, key_of
from digline.core.limits import between
from digline.core.memo import once_each
from digline.core.phrases import say
from digline.core.policy import DEFAULT_POLICY, Policy
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict, with_fields


@with_fields
class CaseResult(Struct, frozen=True):
    """What happened to one case in a run: a verdict from each check that ran on it.

    A suspended case has its reason in `suspended`, and no verdicts. `responses` holds the answers only if
    the suite sets `record_responses`. `error_kind` is "raised" if the target or the mapper raised, and
    "shape" if the target returned no valid `Response`.
    """

    case_id: str
    verdicts: Sequence[Verdict] = ()
    suspended: str | None = None
    responses: Sequence[RecordedResponse] = ()
    canary: bool = False
    calibration: CalibrationBand | None = None
    error_kind: ErrorKind | None = None

    def __post_init__(self) -> None:
        if type(self.verdicts) is not tuple or type(self.responses) is not tuple:
            force_setattr(self, "verdicts", tuple(self.verdicts))
            force_setattr(self, "responses", tuple(self.responses))

    @property
    def ordinary(self) -> bool:
        """Whether the case is neither a canary nor a calibration."""
        return not self.canary and self.calibration is None

    @property
    def passes(self) -> bool:
        """Whether every check passed. It is false for a suspended case, a canary or a calibration."""
        return self.ordinary and {verdict.status for verdict in self.verdicts} == {"pass"}

    @property
    def errored(self) -> bool:
        """Whether any of the case's verdicts is an error."""
        return "error" in [verdict.status for verdict in self.verdicts]

    @property
    def out_of_band(self) -> bool:
        """Whether this is a calibration that the judge scored outside its range.

        It is also true if the check that the calibration names has no verdict here. It is false if that
        verdict is an error, or if the case is suspended.
        """
        if (band := self.calibration) is None or self.suspended is not None:
            return False
        scores = [v.score.score for v in self.verdicts if v.assertion_id == band.assertion_id]
        return not scores or any(s is not None and not between(band.low, s, band.high) for s in scores)


@dataclass(frozen=True, slots=True)
class Run:
    """The results of running a suite once, as `execute` returns them and a store keeps them.

    `results` has a `CaseResult` for each case, and `aggregate` the verdicts of measures such as `Precision`.
    `config_hash` identifies the rules. `artifacts`, `target_config` and `judge_config` record what was under
    test, and `usage` what it spent. A baseline is a run too, with `promoted_at` set and no answers.
    One that a `FileResultStore` gives has the suite's `policy`, which is neither stored nor compared.

    A run that is marked `redacted` or `projected` and still holds what that forbids raises `Refusal`.
    """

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
    policy: Policy = field(default=DEFAULT_POLICY, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", tuple(self.results))
        object.__setattr__(self, "aggregate", tuple(self.aggregate))
        require_distinct([case.case_id for case in self.results])
        require_shallow(self.metadata)
        if self.projected or self.redacted or self.name_table is not None:
            verify_claims(run_record(self, as_it_is=self.projected))

    @property
    def key(self) -> str:
        """The name under which the run is stored, made from `created_at` and `config_hash`."""
        return key_of(self.created_at, self.config_hash)

    @property
    def nothing_judged(self) -> bool:
        """Whether no case has a score, leaving aside canaries and calibrations."""
        return all(v.errored for case in self.results if case.ordinary for v in case.verdicts)

    def verdicts(self) -> Iterator[Verdict]:
        """Yield every verdict: those of each case, and then those of the aggregates."""
        for case in self.results:
            yield from case.verdicts
        yield from self.aggregate

    def without_responses(self) -> Self:
        """Return a copy of the run without its recorded answers."""
        results = [replace(case, responses=()) if case.responses else case for case in self.results]
        return replace(self, results=results)


def require_distinct(case_ids: Sequence[str]) -> None:
    if len(set(case_ids)) < len(case_ids):
        repeated = Counter(case_ids).most_common(1)[0][0]
        raise Refusal(
            say("The case id {id} is used more than once.", id=repr(repeated)),
            say("Give each case an id of its own."),
        )


def run_record(run: Run, *, cases: Iterable[CaseResult] | None = None, as_it_is: bool = False) -> RunRecord:
    """`as_it_is` leaves the metadata of the cases' verdicts unconverted, for checking and not for storing."""
    fields = {name: getattr(run, name) for name in RUN_FIELDS}
    fields |= {"metadata": canonical(run.metadata), "artifacts": dict(run.artifacts)}
    record_of = once_each(partial(_verdict_record, as_it_is=as_it_is))
    return RunRecord(
        schema_version=SCHEMA_VERSION,
        results=tuple(
            _case_record(case, map(record_of, case.verdicts))
            for case in (run.results if cases is None else cases)
        ),
        aggregate=tuple(map(_verdict_record, run.aggregate)),
        **fields,
    )


def case_record(case: CaseResult) -> CaseRecord:
    return _case_record(case, map(_verdict_record, case.verdicts))


def _case_record(case: CaseResult, verdicts: Iterable[VerdictRecord]) -> CaseRecord:
    return CaseRecord(
        case.case_id,
        case.suspended is not None,
        tuple(verdicts),
        _reason(case.suspended),
        tuple(case.responses),
        case.canary,
        case.calibration,
        case.error_kind,
    )


def _verdict_record(verdict: Verdict, *, as_it_is: bool = False) -> VerdictRecord:
    score = verdict.score
    return VerdictRecord(
        score.name,
        verdict.assertion_id,
        score.score,
        verdict.status,
        verdict.threshold,
        verdict.tolerance,
        score.metadata if as_it_is and type(score.metadata) is dict else canonical(score.metadata),
        _reason(verdict.reason),
        tuple(score.samples),
        score.sample_min,
        score.sample_max,
        score.sample_means,
        verdict.judged,
        verdict.floor_standard_errors,
    )


def _reason(text: str | None) -> str:
    """A default is left out of the document only when it is the very same object."""
    return REDACTED if text is None or text == REDACTED else text
