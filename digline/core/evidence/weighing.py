"""Weighing a run against the baseline's record: what got worse, and which cases have to be asked again.

Every test reads a fixed number of each case's first answers. So it is valid whyever they were asked for, and
gives the same whenever it is made. docs/reference/evidence.md has the method.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from digline.core import answers
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.evidence import Doubt, Evidence, EvidenceSummary, Fall
from digline.core.evidence.exact_tests import Table, chance_for_one, chance_of_such_losses, cut_off
from digline.core.evidence.power import detectable
from digline.core.evidence.series import Question, Series, series_of
from digline.core.limits import at_precision

# How the rate of false alarms is shared out.
_FOR_CASES, _FOR_GROUPS, _FOR_THE_WHOLE, _FOR_FAILED_CALLS = 0.08, 0.28, 0.62, 0.02
_SORTING_ANSWERS, _WRONGLY_SORTED = 8, 0.1
_FAILED_CALLS_MARGIN = 0.03  # a service that is a little unwell today is not the commit's fault


class _Look(NamedTuple):
    """One test of a set of cases. Each look has one more answer to each case than the one before."""

    share: float  # of the set's level
    doubt: float  # a chance up to this is reason to take the next look


_WHOLE_LOOKS = (_Look(0.08, 0.14), _Look(0.1, 0.08), _Look(0.82, 0))
# A large suite sees more at its first look, and pays more for a second.
_LARGE, _LARGE_WHOLE_LOOKS = 500, (_Look(0.08, 0.08), _Look(0.1, 0.06), _Look(0.82, 0))
_GROUP_LOOKS = (_Look(0.1, 0.04), _Look(0.15, 0.03), _Look(0.25, 0.02), _Look(0.5, 0))


class _Case(NamedTuple):
    result: CaseResult
    series: dict[Question, Series]
    telling: dict[Question, Series]  # those that are not calm
    answers: int
    can_be_asked: bool


@dataclass
class Weighed:
    """`doubts` has those of the first step that is not settled, as the later steps depend on it."""

    doubts: dict[str, Doubt] = field(default_factory=dict)
    unsettled: set[str] = field(default_factory=set)
    worse: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    falls: list[tuple[Question, tuple[int, int] | None, Sequence[str]]] = field(default_factory=list)

    def end_step(self, doubts: dict[str, Doubt]) -> None:
        self.doubts = self.doubts or doubts
        self.unsettled |= doubts.keys()


class Scales:
    """Weighs the results of one run as they come. It remembers its sums, and depends on nothing else."""

    def __init__(self, baseline: Run, false_alarms: float) -> None:
        self._rate = false_alarms
        self._before = {case.case_id: case for case in baseline.results if case.ordinary and case.verdicts}
        self._is_measured = 10 * len(answers.short_of_record(self._before.values())) <= len(self._before)
        self._cases: dict[str, _Case] = {}
        self._suspects: set[str] = set()
        self._chances: dict[tuple[Question, object, int], float] = {}
        self._samples = 0

    def weigh(self, results: Iterable[CaseResult], *, can_ask: bool = True) -> Weighed:
        """Without `can_ask`, a case that has not recovered counts as worse, and no other doubt counts."""
        self._take(results)
        found, everyone = Weighed(), self._everyone
        level = self._rate / max(len(self._questions), 1)
        looks = _WHOLE_LOOKS if len(everyone) < _LARGE else _LARGE_WHOLE_LOOKS
        self._test_sets(found, {None: everyone}, level * _FOR_THE_WHOLE, looks)
        of_groups = _GROUP_LOOKS[:1] if found.falls else _GROUP_LOOKS  # it is red already
        self._test_sets(found, self._groups, level * _FOR_GROUPS / max(len(self._groups), 1), of_groups)
        self._sort(found)
        self._test_cases(found, can_ask)
        return found

    def evidence(self, run: Run) -> Evidence:
        asked_again = answers.was_asked_again(run)
        found, cases = self.weigh(run.results, can_ask=asked_again), self._cases
        varying = [(id, question) for id, question, series in self._telling() if series.varies]
        thin = [c for c in cases.values() if min([len(s.then) for s in c.series.values()]) < answers.RECORD]
        summary = EvidenceSummary(
            calls=sum(
                self._samples + answers.later_answers(c)
                for c in run.results
                if c.verdicts and not c.calibration
            ),
            whole_fell=any(group is None for _, group, _ in found.falls),
            fallen_groups=len({group for _, group, _ in found.falls if group}),
            calls_fail=asked_again and self._calls_fail(),
            undecided=len(found.unsettled) if asked_again else 0,
            recovered=len(self._suspects - found.worse.keys() - found.unsettled),
            unsteady=len({id for id, question in varying if not question.graded} - found.worse.keys()),
            better=not (found.worse or found.falls) and self._is_better(),
            thin_cases=len(thin),
            asked_again=asked_again,
            detectable=self._detectable(),
        )
        worse = {id: tuple(sorted(checks)) for id, checks in sorted(found.worse.items())}
        noisy = frozenset(question.check for _, question in varying)
        return Evidence(summary, worse, tuple(self._fall(*each) for each in found.falls), noisy)

    def fallen(self, results: Iterable[CaseResult]) -> dict[str, set[str]]:
        """The cases that got worse, and all those of a group or a whole that fell, each with its checks."""
        found = self.weigh(results)
        for question, _, ids in found.falls:
            for id in ids:
                found.worse[id].add(question.check)
        for id in self._everyone if self._calls_fail() else ():
            found.worse[id] |= {question.check for question in self._cases[id].series}
        return dict(found.worse)

    def shows_a_gain(self, results: Iterable[CaseResult]) -> bool:
        self._take(results)
        return self._is_better()

    def _take(self, results: Iterable[CaseResult]) -> None:
        for result in results:
            id, known = result.case_id, self._cases.get(result.case_id)
            if (known is None or known.result is not result) and result.ordinary and id in self._before:
                series = dict(series_of(result, self._before[id], measured=self._is_measured))
                if series:
                    fewest = min([each.answers for each in series.values()])
                    telling = {question: each for question, each in series.items() if not each.is_calm}
                    self._cases[id] = _Case(result, series, telling, fewest, answers.can_be_asked(result))
        if not self._samples:
            self._survey()

    def _survey(self) -> None:
        """What the declared samples settle for good: the questions, the groups and the suspects."""
        every, firsts = self._telling(), (next(iter(case.series.values())) for case in self._cases.values())
        self._samples = max((len(answers.declared_scores(s.current)) + s.missing for s in firsts), default=1)
        self._everyone = sorted(self._cases)
        self._case_level = self._rate * _FOR_CASES / max(sum(len(c.series) for c in self._cases.values()), 1)
        # A question on which all the answers are alike cannot raise an alarm, and takes no share.
        self._questions = sorted({question for _, question, series in every if self._differs(series)})
        self._suspects = {
            id
            for id, _, series in every
            if series.is_all_bad(self._samples) and series.needed(self._case_level)
        }
        groups: dict[tuple[int, int], list[str]] = defaultdict(list)
        for id in self._everyone:
            for kind, number in enumerate(answers.groups_of(self._cases[id].result)):
                groups[kind, number] += [id] if number else []
        # A case alone has its own test, and so has the whole.
        self._groups: dict[tuple[int, int] | None, list[str]] = {
            key: ids for key, ids in sorted(groups.items()) if 1 < len(ids) < len(self._everyone)
        }

    def _telling(self) -> list[tuple[str, Question, Series]]:
        return [(id, *each) for id, case in self._cases.items() for each in case.telling.items()]

    def _differs(self, series: Series) -> bool:
        if not series.graded:
            table = series.table(self._samples)
            return 0 < table.good_then + table.good_now < table.then + table.now
        pooled = (*series.then, *series.first(self._samples))
        return at_precision(max(pooled) - min(pooled)) > series.current.tolerance

    def _test_sets(
        self,
        found: Weighed,
        sets: Mapping[tuple[int, int] | None, Sequence[str]],
        level: float,
        looks: Sequence[_Look],
    ) -> None:
        doubts: dict[str, Doubt] = {}
        for key, ids in sets.items():
            for question in self._questions:
                for count, look in enumerate(looks, self._samples):
                    if count > self._samples and (short := self._short_of(ids, count)):
                        doubts |= short
                        break
                    if (chance := self._chance(question, key, ids, count)) <= level * look.share:
                        found.falls.append((question, key, ids))
                    if chance <= level * look.share or chance > look.doubt:
                        break
        found.end_step(doubts)

    def _short_of(self, ids: Sequence[str], count: int) -> dict[str, Doubt]:
        return {id: Doubt(1, 1) for id in ids if self._cases[id].answers < count}

    def _chance(self, question: Question, key: object, ids: Sequence[str], count: int) -> float:
        if (question, key, count) not in self._chances:
            series = self._series(question, ids, with_calm=question.graded)
            is_beyond = at_precision(sum(each.excess(count) for each in series)) > 0
            tables = Counter(each.table(count) for each in series) if is_beyond else {}
            self._chances[question, key, count] = chance_of_such_losses(tables)
        return self._chances[question, key, count]

    def _series(self, question: Question, ids: Iterable[str], *, with_calm: bool) -> list[Series]:
        """A calm series adds nothing to a test of passing."""
        each = (self._cases[id].series if with_calm else self._cases[id].telling for id in ids)
        return [of_case[question] for of_case in each if question in of_case]

    def _sort(self, found: Weighed) -> None:
        """Find the cases that carry each fall. Each is asked again for as long as it mostly does badly."""
        doubts: dict[str, Doubt] = {}
        most = max(_SORTING_ANSWERS, self._samples)
        for question, _, ids in found.falls:
            chances = {}
            for id in (id for id in ids if question in self._cases[id].telling):
                series = self._cases[id].series[question]
                count = self._samples
                while count < most and count <= series.answers and _mostly_bad(series, count):
                    count += 1
                if count > series.answers:
                    doubts[id] = Doubt(1, most - series.answers)
                if (table := series.table(count)).variance:  # no other could be chosen by chance
                    chances[id] = chance_for_one(table) if series.excess(count) > 0 else 1.0
            highest = cut_off(list(chances.values()), _WRONGLY_SORTED)
            for id in (id for id, chance in chances.items() if chance <= highest):
                found.worse[id].add(question.check)
        found.end_step(doubts)

    def _test_cases(self, found: Weighed, can_ask: bool) -> None:
        doubts: dict[str, Doubt] = {}
        sorted_out = set(found.worse)
        for id in sorted(self._suspects):
            for question, series in self._cases[id].series.items():
                needed, had = series.needed(self._case_level), series.answers
                if needed is None or not series.is_all_bad(max(needed, self._samples)):
                    continue
                if had >= needed or not can_ask or (id in sorted_out and had >= _SORTING_ANSWERS):
                    found.worse[id].add(question.check)
                elif id not in sorted_out:  # a longer run of failures is less likely to end soon
                    doubt = Doubt(min(max(had - 2, 1), needed - had), needed - had)
                    doubts[id] = min(doubt, doubts.get(id, doubt))
        found.end_step(doubts)

    def askable(self, doubts: Mapping[str, Doubt]) -> dict[str, Doubt]:
        return {id: doubt for id, doubt in doubts.items() if self._cases[id].can_be_asked}

    def _calls_fail(self) -> bool:
        """Whether more of the first calls failed than in the baseline's run."""
        tables: Counter[Table] = Counter()
        for id, case in self._cases.items():
            series = next(iter(case.series.values()))
            then, now = len(answers.declared_scores(series.approved)), self._samples
            failed_then, failed_now = (
                answers.retried_calls(self._before[id]),
                answers.retried_calls(case.result),
            )
            tables[Table(max(then - failed_then, 0), then, max(now - failed_now, 0), now)] += 1
        rise = sum(cases * (t.good_then / t.then - t.good_now / t.now) for t, cases in tables.items())
        is_large = rise > _FAILED_CALLS_MARGIN * len(self._cases)
        return is_large and chance_of_such_losses(tables) <= self._rate * _FOR_FAILED_CALLS

    def _is_better(self) -> bool:
        for question in (each for each in self._questions if not each.graded):
            series = self._series(question, self._everyone, with_calm=False)
            tables = Counter(each.table(self._samples).reversed() for each in series)
            if chance_of_such_losses(tables) <= self._rate / len(self._questions):
                return True
        return False

    def _detectable(self) -> float | None:
        """For the check on which a fall shows least."""
        if not self._cases:
            return None
        variances = [
            sum(
                _variance(s.table(self._samples))
                for s in self._series(question, self._everyone, with_calm=False)
            )
            / len(self._cases)
            for question in self._questions
            if not question.graded
        ]
        rate = self._rate / max(len(self._questions), 1)
        return smallest_fall(max(variances, default=0.0), len(self._cases), self._samples, rate)

    def _fall(self, question: Question, key: tuple[int, int] | None, ids: Sequence[str]) -> Fall:
        """Its size is of the declared samples, which were asked for whatever they would show."""
        series = self._series(question, ids, with_calm=True)
        sides = [self._rates(each) for each in series]
        then, now = (at_precision(fmean(side)) for side in zip(*sides, strict=True))
        name, member = series[0].current.name, ids[0] if key else ""
        return Fall(
            question.check, name, question.graded, len(series), then, now, member, bool(key and key[0])
        )

    def _rates(self, series: Series) -> tuple[float, float]:
        if series.graded:
            return fmean(series.then), fmean(series.first(self._samples))
        table = series.table(self._samples)
        return table.good_then / table.then, table.good_now / table.now


def smallest_fall(variance: float, cases: int, samples: int, rate: float) -> float:
    """That the last look at the whole would catch, on a check that has this part of the rate."""
    level = rate * _FOR_THE_WHOLE * _WHOLE_LOOKS[-1].share
    return detectable(variance, cases, max(samples, answers.RECORD), samples + len(_WHOLE_LOOKS) - 1, level)


def _variance(table: Table) -> float:
    """Of one answer."""
    return table.variance * (table.then + table.now) / (table.then * table.now)


def _mostly_bad(series: Series, count: int) -> bool:
    """Whether its first answers are at most half as good as its record, which is mostly good."""
    table = series.table(count)
    if series.graded:
        return series.excess(count) > 0 and table.good_now * 2 <= table.now
    return 2 * table.good_then > table.then and 2 * table.good_now * table.then <= table.good_then * table.now
