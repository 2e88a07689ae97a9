"""Holding a run against another commit, a *control*: what to ask it, and what its answers show.

Where a control is shown to differ from the baseline, its answers take the place of the record.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from msgspec import structs

from digline.core.answers import (
    RECORD,
    AnswerCounts,
    answers_in,
    can_be_asked,
    record_of,
    scores_of,
    usually_fails,
)
from digline.core.comparison.deltas import case_deltas
from digline.core.comparison.pairs import paired
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.exact_tests import Table, chance_of_such_losses
from digline.core.evidence.weighing import Scales
from digline.core.limits import at_precision
from digline.core.verdicts import JUDGEMENTS, LATER_SCORES, Score, Verdict, status_of

Results = Mapping[str, CaseResult]

LONG_RECORD = 20  # for a case that is unsteady in the control, and always fails in the run
_FAILURES_TO_ASK, _FAILURES_TO_LENGTHEN = 4, 8
_WORTH_ASKING = 0.05


def with_results(baseline: Run, results: Iterable[CaseResult]) -> Run:
    """The baseline with these in the place of its own results, or beside them."""
    others = {each.case_id: replace(each, responses=()) for each in results}
    if not others:
        return baseline
    return replace(
        baseline, results=list(({case.case_id: case for case in baseline.results} | others).values())
    )


def with_verdicts(case: CaseResult, other: CaseResult, checks: Collection[str]) -> CaseResult:
    """A case of the record with another result's verdicts for these checks, which are given by identity."""
    theirs = {id(ours): new for ours, new in paired(case.verdicts, other.verdicts) if new and not new.errored}
    verdicts = [theirs.get(id(each), each) if each.assertion_id in checks else each for each in case.verdicts]
    return replace(case, verdicts=verdicts)


def discounted(run: Run, reference: Run, others: Iterable[CaseResult]) -> dict[str, tuple[str, ...]]:
    """By case, the checks on which both the run and the `others` that it is held to are below the record.

    Only those that fell furthest, since another may have fallen by chance.
    """
    now, approved = ({case.case_id: case for case in side.results} for side in (run, reference))

    def falls(case: CaseResult) -> dict[str, float]:
        return {
            theirs.name: fall
            for ours, theirs in _pairs(case, approved[case.case_id])
            if not usually_fails(theirs) and (fall := AnswerCounts.of(ours, theirs).fall) > theirs.tolerance
        }

    found = {}
    for case in (each for each in others if each.case_id in now and each.case_id in approved):
        own = falls(now[case.case_id])
        if shared := {name: fall for name, fall in falls(case).items() if name in own}:
            found[case.case_id] = tuple(sorted(n for n in shared if shared[n] == max(shared.values())))
    return found


def fallen(reference: Run, results: Results, false_alarms: float) -> set[str]:
    """The cases that make a run red: those that got worse, those of a fall, and canaries that moved."""
    canaries = (case for case in reference.results if case.canary and case.case_id in results)
    moved = {c.case_id for c in canaries if any(d.stops_the_gate for d in case_deltas(results[c.case_id], c))}
    return moved.union(Scales(reference, false_alarms).fallen(results.values()))


def lost_a_broad_gain(reference: Run, branch: Results, results: Results, false_alarms: float) -> bool:
    """Whether the branch's last run was better than the baseline, and this one looks worse than that."""
    return did_worse(branch, results, 1) and Scales(reference, false_alarms).shows_a_gain(branch.values())


def did_worse(before: Results, now: Results, answers_before: int) -> bool:
    """By the first answers alone, on some check. It is a reason to ask, and no verdict."""
    tables: defaultdict[str, Counter[Table]] = defaultdict(Counter)
    for id in before.keys() & now.keys():
        for ours, theirs in _pairs(now[id], before[id]):
            then, first = _passes(theirs)[:answers_before], _passes(ours)[:1]
            tables[ours.assertion_id][Table(sum(then), len(then), sum(first), 1)] += 1
    return any(chance_of_such_losses(each) <= _WORTH_ASKING / len(tables) for each in tables.values())


def bears_out(fresh: CaseResult, earlier: CaseResult) -> bool:
    """Whether each new answer did as most of the earlier ones, which a drift may have outdated."""
    pairs = [(_passes(ours), _passes(theirs)) for ours, theirs in _pairs(fresh, earlier)]
    return bool(pairs) and all(2 * then.count(each) > len(then) for now, then in pairs for each in now)


def maybe_gains(reference: Run, branch: Results, results: Results) -> set[str]:
    """The cases with a weak record that always fail a check here, and always passed it on the branch."""

    def is_one(before: CaseResult) -> bool:
        passed = {v.assertion_id for v in branch[before.case_id].verdicts if (p := _passes(v)) and all(p)}
        return any(
            ours.assertion_id in passed and not any(_passes(ours)) and not is_steady(theirs)
            for ours, theirs in _pairs(results[before.case_id], before)
        )

    shared = (
        case
        for case in reference.results
        if case.ordinary and case.case_id in branch and case.case_id in results
    )
    return {case.case_id for case in shared if is_one(case)}


def to_confirm(ids: Iterable[str], results: Results) -> dict[str, int]:
    """Decide to ask each once more, until it has failed often enough for a control to be worth its calls."""
    return {id: 1 for id in ids if can_be_asked(results[id]) and answers_in(results[id]) < _FAILURES_TO_ASK}


def is_steady(verdict: Verdict) -> bool:
    """Whether its record is good enough to show that it stopped working."""
    record = record_of(verdict)
    return 5 * sum(score >= verdict.threshold for score in record) >= 4 * len(record)


def has_the_gain(control: CaseResult, result: CaseResult) -> bool:
    return any(is_steady(theirs) and not any(_passes(ours)) for ours, theirs in _pairs(result, control))


def answers_wanted(control: CaseResult, result: CaseResult) -> int:
    """How long a control's record of this case has to be."""
    is_telling = any(
        len(now := _passes(ours)) >= _FAILURES_TO_LENGTHEN
        and not any(now)
        and any(_passes(theirs)[:RECORD])
        and not is_steady(theirs)
        for ours, theirs in _pairs(result, control)
    )
    return LONG_RECORD if is_telling else RECORD


def as_record(control: CaseResult, answers: int) -> CaseResult:
    """With a long record as declared samples, since no more than five later ones are read."""
    if answers <= RECORD:
        return control
    return replace(control, verdicts=[_as_samples(verdict, answers) for verdict in control.verdicts])


def _as_samples(verdict: Verdict, answers: int) -> Verdict:
    if len(scores := scores_of(verdict)[:answers]) < 2:
        return verdict
    mean = at_precision(sum(scores) / len(scores))
    metadata = {k: v for k, v in verdict.score.metadata.items() if k not in (LATER_SCORES, JUDGEMENTS)}
    score = Score(verdict.name, mean, metadata, scores)
    return structs.replace(verdict, score=score, status=status_of(mean, verdict.threshold))


def _pairs(now: CaseResult, before: CaseResult) -> list[tuple[Verdict, Verdict]]:
    found = paired(now.verdicts, before.verdicts)
    return [
        (ours, theirs) for ours, theirs in found if ours and theirs and not (ours.errored or theirs.errored)
    ]


def _passes(verdict: Verdict) -> list[bool]:
    return [score >= verdict.threshold for score in scores_of(verdict)]
