"""How much the runs of one unchanged system differ among themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from math import fsum

from digline.core.document.classification import MOST_SAMPLES
from digline.core.document.run import Run
from digline.core.evidence.stability import samples_the_judge
from digline.core.evidence.weighing import smallest_fall
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import EXIT_UNJUDGED, EXIT_WORSE
from digline.core.limits import meets
from digline.core.phrases import say
from digline.core.policy import DEFAULT_POLICY, Overrides, Policy
from digline.core.validation import invalid, is_number
from digline.core.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Unstable:
    case_id: str
    check: str
    passed: int
    attempts: int


@dataclass(frozen=True, slots=True)
class Alarms:
    """How one gate ended, with each run in turn as the baseline of each other one."""

    pairs: int
    red: int
    unjudged: int


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """The smallest fall that would show on a check that varies.

    `samples_needed` is None if no number that a suite can take would do.
    """

    check: str
    samples: int
    detectable: float
    samples_needed: int | None


@dataclass(frozen=True, slots=True)
class Noise:
    runs: tuple[str, ...]
    false_alarms: float
    fall: float
    cases: int
    measured: bool  # some case was attempted more than once
    unstable: tuple[Unstable, ...]
    rules: Alarms
    evidence: Alarms
    checks: tuple[Sensitivity, ...]
    judge_only: bool


# One check's verdicts in all the runs, by case.
_Verdicts = dict[str, list[Verdict]]


def study(runs: Sequence[Run], *, fall: float, false_alarms: float | None = None) -> Noise:
    rate = Overrides(false_alarms=false_alarms).applied_to(DEFAULT_POLICY).false_alarms
    if not is_number(fall) or not 0 < fall <= 1:
        raise invalid("fall", fall, say("Use a share above 0 and up to 1, such as 0.05."))
    checks = _by_check(runs)
    varying = [check for check in checks if any(len(set(_attempts(each))) > 1 for each in check.values())]
    rules, evidence = [], []
    for run, baseline in permutations(runs, 2):
        verdict = Judgement.of(run, baseline, Policy("evidence", rate)).verdict
        rules.append(verdict.rules_exit_code)
        evidence.append(verdict.exit_code)
    return Noise(
        runs=tuple(run.key for run in runs),
        false_alarms=rate,
        fall=fall,
        cases=len({case_id for check in checks for case_id in check}),
        measured=any(len(_attempts(each)) > 1 for check in checks for each in check.values()),
        unstable=tuple(sorted(_unstable(checks), key=_most_evenly_split)),
        rules=_alarms(rules),
        evidence=_alarms(evidence),
        checks=tuple(_sensitivity(check, fall, rate / len(varying)) for check in varying),
        judge_only=samples_the_judge(runs[0]),
    )


def _by_check(runs: Sequence[Run]) -> list[_Verdicts]:
    found: dict[tuple[str, int], _Verdicts] = defaultdict(lambda: defaultdict(list))
    for case in (case for run in runs for case in run.results if case.ordinary):
        seen: Counter[str] = Counter()
        for verdict in case.verdicts:
            seen[verdict.assertion_id] += 1
            if _attempts([verdict]):
                found[verdict.assertion_id, seen[verdict.assertion_id]][case.case_id].append(verdict)
    return list(found.values())


def _attempts(verdicts: Sequence[Verdict]) -> list[float]:
    """The score of every attempt.

    Samples that disagreed too much to be folded make an error, and are the most unstable of all.
    """
    found: list[float] = []
    for score in (verdict.score for verdict in verdicts):
        if score.score is not None:
            found += score.samples or [score.score]
        elif isinstance(unfolded := score.metadata.get("scores"), list | tuple):
            found += filter(is_number, unfolded)
    return found


def _unstable(checks: Sequence[_Verdicts]) -> Iterator[Unstable]:
    for case_id, verdicts in (item for check in checks for item in check.items()):
        passes = [meets(attempt, verdicts[0].threshold) for attempt in _attempts(verdicts)]
        if 0 < sum(passes) < len(passes):
            yield Unstable(case_id, verdicts[0].name, sum(passes), len(passes))


def _most_evenly_split(case: Unstable) -> tuple[float, str, str]:
    return abs(2 * case.passed - case.attempts) / case.attempts, case.case_id, case.check


def _alarms(exit_codes: Sequence[int]) -> Alarms:
    return Alarms(len(exit_codes), exit_codes.count(EXIT_WORSE), exit_codes.count(EXIT_UNJUDGED))


def _sensitivity(check: _Verdicts, fall: float, rate: float) -> Sensitivity:
    attempts = [_attempts(verdicts) for verdicts in check.values()]
    variance = fsum(map(_variance, attempts)) / len(attempts)

    def seen_with(samples: int) -> float:
        return smallest_fall(variance, len(attempts), samples, rate)

    latest = [verdicts[0] for verdicts in check.values()]
    samples = max(len(_attempts([verdict])) for verdict in latest)
    needed = next((n for n in range(1, MOST_SAMPLES + 1) if seen_with(n) <= fall), None)
    return Sensitivity(latest[0].name, samples, seen_with(samples), needed)


def _variance(values: Sequence[float]) -> float:
    mean = fsum(values) / len(values)
    return fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1)
