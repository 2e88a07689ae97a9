"""Finding out where a fall comes from, by asking the same cases of the base and of the approved commit."""

import threading
from collections.abc import Collection, MutableMapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import TTLCache

from digline.core.answers import RECORD, answers_in, can_be_asked
from digline.core.comparison.edits import Source
from digline.core.document.run import CaseResult, Run
from digline.core.evidence import controls
from digline.core.evidence.controls import Results, fallen, with_results
from digline.core.requests import Failed
from digline.core.scores import Scores, unasked
from digline.host.worker.measuring import Commit, Measuring
from digline.store.baselines.reference import Digests

# Controls' records of the last hour, by commit and rules. They have scores, and no answers.
_recent: MutableMapping[tuple[object, ...], dict[str, CaseResult]] = TTLCache(16, 3600)
_sharing = threading.Lock()


class Setting(NamedTuple):
    """What a run can be held against, beside its reference."""

    is_trial: bool
    approved: Commit | None
    base: Commit | None
    branch: Results  # the newest run of the branch that the commit contains
    branch_drifted: bool
    branch_at_fault: bool
    accepted: Collection[str]  # the cases whose fall an owner has accepted
    digests: Digests


@dataclass
class Shown:
    """The answers that take the record's place, and what they show."""

    results: dict[str, CaseResult] = field(default_factory=dict)
    sources: set[Source] = field(default_factory=set)


class Controls:
    """For a run whose `scores` have been settled against `reference`. It may add to them."""

    def __init__(self, measuring: Measuring, setting: Setting, reference: Run, scores: Scores) -> None:
        self._measuring, self._setting, self._reference, self._scores = measuring, setting, reference, scores
        self._rate = measuring.plan.policy.false_alarms

    def run(self) -> Shown:
        setting, shown = self._setting, Shown()
        worse = fallen(self._reference, self._scores.results, self._rate)
        if worse and not setting.is_trial:
            return Shown(sources=self._sources_on_the_branch(worse))
        is_broad, gains = self._gains()
        excused = self._also_fell(setting.base, worse)
        records = self._records(setting.base, excused | gains, excused)
        shown.results = {
            id: record
            for id, record in records.items()
            if id in excused or is_broad or controls.has_the_gain(record, self._scores.results[id])
        }
        if excused := excused & records.keys():
            shown.sources |= self._sources(excused)
        if shown.results:
            reference = with_results(self._reference, shown.results.values())
            self._measuring.ask(self._measuring.gate(reference, self._scores.results.values()), self._scores)
            if (fallen(reference, self._scores.results, self._rate) - worse) & gains:
                shown.sources.add("gain_lost")
        return shown

    def _sources_on_the_branch(self, worse: set[str]) -> set[Source]:
        """If the approved commit fell too, the code is at fault only for doing worse than that now does."""
        approved = self._setting.approved
        if not (approved and (excused := self._also_fell(approved, worse))):
            return set()
        if approved.id == self._measuring.tested.id:
            return {"drift"}
        if not (records := self._records(approved, excused, excused)):
            return set()
        reference = with_results(self._reference, records.values())
        self._measuring.ask(self._measuring.gate(reference, self._scores.results.values()), self._scores)
        return {"drift", "inherited"} if fallen(reference, self._scores.results, self._rate) else {"drift"}

    def _gains(self) -> tuple[bool, set[str]]:
        """The cases on which the base may be better than the baseline, and whether that is all of them."""
        setting, results = self._setting, self._scores.results
        if setting.base is None or setting.base.id in (
            self._measuring.tested.id,
            setting.approved and setting.approved.id,
        ):
            return False, set()
        branch = {id: case for id, case in setting.branch.items() if id not in setting.accepted}
        if controls.lost_a_broad_gain(self._reference, branch, results, self._rate):
            return True, {
                id for id, case in results.items() if can_be_asked(case) and id not in setting.accepted
            }

        def suspects(now: Results) -> set[str]:
            return controls.maybe_gains(self._reference, branch, now)

        self._measuring.ask(lambda now: controls.to_confirm(suspects(now), now), self._scores)
        return False, suspects(results)

    def _also_fell(self, commit: Commit | None, among: set[str]) -> set[str]:
        """Those of the cases on which a commit, asked now, is worse than the reference too."""
        if commit is None or not among:
            return set()
        if commit.id == self._measuring.tested.id:  # the approved commit itself, run again
            return among
        try:
            scores = self._measuring.ask_control(self._measuring.gate(self._reference, among=among), commit)
        except Failed as failed:
            self._give_up(commit, failed)
            return set()
        return fallen(
            self._reference, {id: each for id, each in scores.results.items() if id in among}, self._rate
        )

    def _records(self, base: Commit | None, ids: set[str], excused: set[str]) -> dict[str, CaseResult]:
        """A control's answers, as many as a record has."""
        results = self._scores.results
        if base is None or not ids:
            return {}
        scores = self._measuring.parts[base.id]
        shared = self._shared(base, scores.results, excused)
        scores.results.update(shared)

        def wanted(id: str, case: CaseResult) -> int:
            return controls.answers_wanted(case, results[id]) if id in excused else RECORD

        def decide(now: Results) -> dict[str, int]:
            lacking = (
                (id, wanted(id, now[id]) - answers_in(now[id]))
                for id in ids & now.keys()
                if can_be_asked(now[id])
            )
            return unasked(sorted(ids), self._measuring.checks.declared.samples, now) or {
                id: n for id, n in sorted(lacking) if n > 0
            }

        try:
            self._measuring.ask_control(decide, base)
        except Failed as failed:
            self._give_up(base, failed)
            return {}
        whole = {id: scores.results[id] for id in sorted(ids) if not scores.results[id].errored}
        with _sharing:
            _recent.setdefault(self._name(base), {}).update(
                {self._key(id): replace(case, responses=()) for id, case in whole.items()}
            )
        return {id: controls.as_record(case, wanted(id, case)) for id, case in whole.items()}

    def _shared(self, base: Commit, fresh: Results, ids: set[str]) -> dict[str, CaseResult]:
        """The answers that other requests of this hour got, unless those of this moment differ."""
        with _sharing:
            known = _recent.get(self._name(base), {})
            found = {id: known[key] for id in ids if (key := self._key(id)) in known}
        differ = controls.did_worse(found, fresh, RECORD) or controls.did_worse(fresh, found, 1)
        return (
            {}
            if differ
            else {
                id: case for id, case in found.items() if id in fresh and controls.bears_out(fresh[id], case)
            }
        )

    def _sources(self, excused: set[str]) -> set[Source]:
        setting = self._setting
        if setting.approved and setting.base and setting.approved.id == setting.base.id:
            return {"drift"}
        is_deployed = self._measuring.stages.context.job.deploy  # and a fourth deployment is too many
        if not (setting.branch_drifted if is_deployed else self._also_fell(setting.approved, excused)):
            return {"inherited"}
        return {"drift", "inherited"} if setting.branch_at_fault else {"drift"}

    def _give_up(self, commit: Commit, failed: Failed) -> None:
        """A control that cannot be run excuses nothing."""
        if self._measuring.stages.should_stop():
            raise failed
        self._measuring.close_application()
        self._measuring.stages.log += f"The control {commit.id} could not be run: {failed.failure.cause}\n"

    def _name(self, base: Commit) -> tuple[object, ...]:
        return self._measuring.stages.context.stored, base.id, self._measuring.checks.declared.digest

    def _key(self, id: str) -> str:
        return repr((id, self._setting.digests.get(id)))
