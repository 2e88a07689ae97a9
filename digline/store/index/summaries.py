"""Each run's verdict, against the present baseline or the one of its day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.refusals import Unreadable
from digline.store.approvals import APPROVALS, promotion_of
from digline.store.baselines import BASELINES, baseline_lost, read_baseline, read_judgement
from digline.store.index.backfill import Damaged, Rows, fill
from digline.store.index.cache import Cache, stamp
from digline.store.layout import StoredSuite, no_such_run
from digline.store.policies import PolicyHistory, read_policies
from digline.store.run_inputs import FINGERPRINTS
from digline.store.runs import RUNS, TRIALS, read_run, run_file
from digline.store.standards import Promotions, Standard, read_promotions, standard_of_its_day
from digline.store.trials import ANCESTORS

_BASELINE, _PROMOTIONS = ".baseline", ".promotions"  # no run's name starts with a dot


@dataclass(frozen=True, slots=True)
class RunSummary:
    damaged: ClassVar[bool] = False

    key: str
    created_at: str
    promoted_at: str
    environment: str
    git_commit: str | None
    config_hash: str
    verdict: RunVerdict
    of_its_day: bool = False  # the verdict is by an earlier standard than the present one


class Summaries:
    """A suite's runs, from the index. `baseline` is damaged if it or the policy cannot be read."""

    def __init__(self, suite: StoredSuite) -> None:
        self._suite, self._cache = suite, Cache(suite, "summaries")
        self._stamp = stamp(BASELINES.file(suite))
        self._policies = PolicyHistory(1, ())
        self._earlier: dict[Standard, Run | None] = {}
        found = fill(
            self._cache,
            RunSummary,
            {_BASELINE: self._stamp},
            self._of_baseline,
            lambda _: [BASELINES.file(suite)],
        )
        self.baseline = found.found.get(_BASELINE)
        try:
            self._policies = read_policies(suite)
        except Unreadable as refusal:
            self.baseline = Damaged(_BASELINE, refusal)
        self.baseline_lost = baseline_lost(suite)
        self._key = self.baseline.key if isinstance(self.baseline, RunSummary) else None

    @cached_property
    def promotions(self) -> Promotions:
        """Finding them reads every approval."""
        if not isinstance(self.baseline, RunSummary):
            return Promotions()
        present = promotion_of(self.baseline)
        state = f"{present} {stamp(APPROVALS.folder(self._suite))}"
        if not (found := self._cache.get({_PROMOTIONS: state}, Promotions)):
            found[_PROMOTIONS] = read_promotions(self._suite, present)
            self._cache.put(state, found)
        return found[_PROMOTIONS]

    def standard_of(self, key: str) -> Standard | None:
        return standard_of_its_day(self._suite, key, self.promotions, self._policies)

    def of(
        self,
        keys: Sequence[str],
        timeout_s: float | None = None,
        *,
        of_their_day: bool = False,
        with_evidence: bool = False,
    ) -> Rows[RunSummary]:
        """Summarise these runs. Under the rules, only a worse one has evidence unless that is asked for."""
        if not keys:
            return Rows({}, 0)
        suite = self._suite
        standards = {key: self.standard_of(key) if of_their_day else None for key in keys}
        ending = " weighed" if with_evidence and self._policies.present.gate == "rules" else ""
        names = {f"{key} then" if standard else key + ending: key for key, standard in standards.items()}
        # The shared files are stamped once, and before any is read.
        shared = {each: self._stamp_of(each) for each in set(standards.values())}
        stamps = {
            name: " ".join(
                [
                    shared[standards[key]],
                    *(stamp(a.file(suite, key)) for a in (RUNS, TRIALS, FINGERPRINTS, ANCESTORS)),
                ]
            )
            for name, key in names.items()
        }
        make = partial(
            self._of_run, {name: (key, standards[key]) for name, key in names.items()}, with_evidence
        )
        rows = fill(
            self._cache,
            RunSummary,
            stamps,
            make,
            lambda name: [run_file(suite, names[name])],
            timeout_s=timeout_s,
        )
        return Rows(
            {names[name]: replace(row, key=names[name]) for name, row in rows.found.items()}, rows.pending
        )

    @cached_property
    def _present(self) -> Run | None:
        return read_baseline(self._suite)

    def _of_run(
        self, asked: Mapping[str, tuple[str, Standard | None]], with_evidence: bool, name: str
    ) -> dict[str, RunSummary]:
        key, standard = asked[name]
        if isinstance(self.baseline, Damaged):
            return {"": _summary(Judgement.of(read_run(self._suite, key), None, absent="damaged"))}
        if standard is None:
            baseline, policy = self._present if self._key else None, self._policies.present
        else:
            if standard not in self._earlier:  # one at a time, as they are large
                self._earlier = {standard: standard.baseline(self._suite)}
            baseline, policy = self._earlier[standard], standard.policy
        judgement = read_judgement(self._suite, key, baseline, policy)
        return {"": _summary(judgement, of_its_day=standard is not None, with_evidence=with_evidence)}

    def _of_baseline(self, name: str) -> dict[str, RunSummary]:
        if self._present is None:
            raise no_such_run(name)
        return {"": _summary(Judgement.of(self._present, None))}

    def _stamp_of(self, standard: Standard | None) -> str:
        if standard:
            return " ".join([str(standard), *map(stamp, standard.files(self._suite))])
        inputs = self._key and stamp(FINGERPRINTS.file(self._suite, self._key))
        return f"{self._stamp} {inputs} {self._policies.present} {self.baseline_lost} {type(self.baseline)}"


def _summary(judgement: Judgement, *, of_its_day: bool = False, with_evidence: bool = False) -> RunSummary:
    run = judgement.run
    by_chance = judgement.verdict.state == "worse" and any(each.score.samples for each in run.verdicts())
    return RunSummary(
        run.key,
        run.created_at,
        run.promoted_at,
        run.environment,
        run.git_commit,
        run.config_hash,
        judgement.verdict_with_evidence() if with_evidence or by_chance else judgement.verdict,
        of_its_day,
    )
