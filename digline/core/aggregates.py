"""Measures of a whole run, counted from one check's verdicts on labelled cases."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from digline.core.cases import Case
from digline.core.identity import digest, identity_data
from digline.core.limits import meets
from digline.core.validation import Ratio, as_ratio, is_number, require_text
from digline.core.verdicts import Score, Verdict, status_of

TP, FN, TN, FP = "true_positive", "false_negative", "true_negative", "false_positive"
_EXCLUDED = ("suspended_excluded", "errored_excluded", "unlabelled_excluded", "canary_excluded")
_CALIBRATIONS = "calibration_excluded"  # recorded only when there are some
COUNT_KEYS = frozenset({"considered", TP, FN, TN, FP, *_EXCLUDED, _CALIBRATIONS})

_GROUPED = re.compile(r"(.+?)\[group=(.+)\]", re.DOTALL)

CaseVerdict = tuple[Case, Verdict | None]


@dataclass(frozen=True)
class Aggregate:
    over: str
    threshold: Ratio
    tolerance: Ratio
    name: str = ""
    by_group: bool = False
    group: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        kind = type(self).__name__
        require_text(f"{kind}.over", self.over)
        require_text(f"{kind}.name", self.name)
        for limit in ("threshold", "tolerance"):
            object.__setattr__(self, limit, float(as_ratio(f"{kind}.{limit}", getattr(self, limit))))

    def fraction(self, cells: Counter[str]) -> tuple[int, int]:
        """The measure as numerator and denominator, from the confusion matrix."""
        raise NotImplementedError

    @property
    def identity(self) -> str:
        """The digest that pairs this measure's verdicts across runs. Moving a limit does not change it."""
        return digest(identity_data(self, leaving_out=("threshold", "tolerance", "by_group", "group")))

    def expanded(self, groups: Iterable[str]) -> list[Self]:
        """The whole, followed by one aggregate for each group if `by_group` is set."""
        chosen = sorted(groups) if self.by_group else []
        return [self, *(replace(self, name=grouped_name(self.name, g), group=g) for g in chosen)]

    def __call__(self, outcomes: Sequence[CaseVerdict]) -> Verdict:
        """Measure cases, each paired with its verdict from the check named by `over`."""
        counts = Counter(dict.fromkeys(COUNT_KEYS - {_CALIBRATIONS}, 0))
        counted: list[tuple[Case, Verdict]] = []
        for case, verdict in outcomes:
            if self.group is not None and case.group != self.group:
                continue
            if excluded := _exclusion(case, verdict):
                counts[excluded] += 1
            elif verdict is not None:
                counted.append((case, verdict))
                counts.update(("considered", _cell(case, verdict.passed)))

        above, below = self.fraction(counts)
        value = above / below if below else None
        samples = self._per_sample(counted) if below else ()
        reason = f"{above}/{below}" if below else "there is nothing to divide by"
        return Verdict(
            Score(self.name, value, dict(sorted(counts.items())), samples),
            float(self.threshold),
            status_of(value, float(self.threshold)),
            f"{reason}, with {len(counted)} cases counted",
            float(self.tolerance),
            assertion_id=self.identity,
        )

    def _per_sample(self, counted: Sequence[tuple[Case, Verdict]]) -> tuple[float, ...]:
        """The measure on every case's first sample, then on its second, and so on.

        A case with fewer samples starts again from its first, so that each figure has every case.
        """
        most = max(len(verdict.score.samples) for _, verdict in counted)
        rows = [(case, v.threshold, v.score.samples or (v.score.score or 0.0,)) for case, v in counted]
        fractions = [
            self.fraction(Counter(_cell(case, meets(row[n % len(row)], limit)) for case, limit, row in rows))
            for n in range(most)
        ]
        return tuple(above / below for above, below in fractions) if all(b for _, b in fractions) else ()


@dataclass(frozen=True)
class Precision(Aggregate):
    """A measure of a whole run: of the cases that the application took for positive, the share that are.

    List it in `Suite.run_assertions`, and label the cases. `over` names the check that says whether an
    answer is right. A positive case that passes it is a true positive (TP), and one that fails it a false
    negative (FN). A negative case that passes it is a true negative (TN), and one that fails it a false
    positive (FP).

    The score is TP / (TP + FP). With nothing to divide by, the verdict is an error. Cases that are
    suspended, or on which the check is an error, are not counted, and nor are canaries and calibrations.
    `by_group=True` adds one measure for each group of cases.

    >>> cases = [Case("a", expected="spam", label="positive"), Case("b", expected="ok", label="negative")]
    >>> precision = Precision(over="equals", threshold="9/10", tolerance=0)
    >>> suite = Suite("northwind", "ci", "inbox", [Equals()], cases, run_assertions=[precision])
    >>> run = execute(suite, lambda case: Response("spam"), created_at="2026-03-01T09:00:00+00:00")
    >>> run.aggregate[0].status, run.aggregate[0].score.score
    ('fail', 0.5)
    """

    name: str = "precision"

    def fraction(self, cells: Counter[str]) -> tuple[int, int]:
        return cells[TP], cells[TP] + cells[FP]


@dataclass(frozen=True)
class Recall(Aggregate):
    """A measure of a whole run: of the cases labelled positive, the share that the application got right.

    `over` names the check that says whether an answer is right. The score is TP / (TP + FN), counted as for
    `Precision`. If no positive case is counted, the verdict is an error.

    >>> cases = [Case("a", expected="spam", label="positive"), Case("b", expected="ok", label="negative")]
    >>> recall = Recall(over="equals", threshold="9/10", tolerance=0)
    >>> suite = Suite("northwind", "ci", "inbox", [Equals()], cases, run_assertions=[recall])
    >>> run = execute(suite, lambda case: Response("spam"), created_at="2026-03-01T09:00:00+00:00")
    >>> run.aggregate[0].status, run.aggregate[0].score.score
    ('pass', 1.0)
    """

    name: str = "recall"

    def fraction(self, cells: Counter[str]) -> tuple[int, int]:
        return cells[TP], cells[TP] + cells[FN]


@dataclass(frozen=True)
class Accuracy(Aggregate):
    """A measure of a whole run: the share of cases, of either label, that the application got right.

    `over` names the check that says whether an answer is right. Cases are counted as for `Precision`. If none
    is counted, the verdict is an error.

    >>> cases = [Case("a", expected="spam", label="positive"), Case("b", expected="ok", label="negative")]
    >>> accuracy = Accuracy(over="equals", threshold="9/10", tolerance=0)
    >>> suite = Suite("northwind", "ci", "inbox", [Equals()], cases, run_assertions=[accuracy])
    >>> run = execute(suite, lambda case: Response("spam"), created_at="2026-03-01T09:00:00+00:00")
    >>> run.aggregate[0].status, run.aggregate[0].score.score
    ('fail', 0.5)
    """

    name: str = "accuracy"

    def fraction(self, cells: Counter[str]) -> tuple[int, int]:
        return cells[TP] + cells[TN], cells[TP] + cells[TN] + cells[FP] + cells[FN]


@dataclass(frozen=True)
class F1(Aggregate):
    """A measure of a whole run: the harmonic mean of precision and recall.

    `over` names the check that says whether an answer is right. The score is 2 TP / (2 TP + FP + FN), counted
    as for `Precision`. With nothing to divide by, the verdict is an error.

    >>> cases = [Case("a", expected="spam", label="positive"), Case("b", expected="ok", label="negative")]
    >>> f1 = F1(over="equals", threshold="2/3", tolerance=0)
    >>> suite = Suite("northwind", "ci", "inbox", [Equals()], cases, run_assertions=[f1])
    >>> run = execute(suite, lambda case: Response("spam"), created_at="2026-03-01T09:00:00+00:00")
    >>> run.aggregate[0].status, run.aggregate[0].score.score
    ('pass', 0.666667)
    """

    name: str = "f1"

    def fraction(self, cells: Counter[str]) -> tuple[int, int]:
        return 2 * cells[TP], 2 * cells[TP] + cells[FP] + cells[FN]


def grouped_name(family: str, group: str) -> str:
    return f"{family}[group={group}]"


def split_grouped_name(name: str) -> tuple[str, str | None]:
    found = _GROUPED.fullmatch(name)
    return (found[1], found[2]) if found else (name, None)


def coverage(metadata: Mapping[str, object]) -> tuple[float, float] | None:
    """How many cases an aggregate counted, and out of how many."""
    if not is_number(considered := metadata.get("considered")):
        return None
    excluded = (metadata.get(key) for key in (*_EXCLUDED, _CALIBRATIONS))
    return considered, considered + sum(count for count in excluded if is_number(count))


def _exclusion(case: Case, verdict: Verdict | None) -> str | None:
    if case.canary:
        return "canary_excluded"
    if case.calibration:
        return _CALIBRATIONS
    if case.suspended:
        return "suspended_excluded"
    if verdict is None or verdict.errored:
        return "errored_excluded"
    return None if case.label else "unlabelled_excluded"


def _cell(case: Case, passed: bool) -> str:
    if case.label == "positive":
        return TP if passed else FN
    return TN if passed else FP
