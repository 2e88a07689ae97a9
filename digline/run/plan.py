"""How many calls a run will make, known before any is made."""

from collections.abc import Container
from dataclasses import dataclass

from digline.core.checks.base import AssertionBase, is_judged
from digline.core.checks.repeated import Repeated
from digline.run.suite import Suite


@dataclass(frozen=True, slots=True)
class CallPlan:
    """`cases` go to the target. Suspended cases, calibrations and `reused` ones do not."""

    cases: int
    samples: int
    reused: int
    judge_calls: int

    @property
    def target_calls(self) -> int:
        return self.cases * self.samples


def planned_calls(suite: Suite, *, done: Container[str] = ()) -> CallPlan:
    """Count the calls that a run would make, as `target_calls` and `judge_calls`, without making any.

    Suspended cases, and those whose ids are in `done`, are left out. So are retries. A calibration calls
    only its judge.

    >>> cases = [Case("refund-time"), Case("lost-card")]
    >>> suite = Suite("northwind", "ci", "support", [PiiAbsent()], cases, samples=3, min_agreement="2/3")
    >>> plan = planned_calls(suite)
    >>> plan.target_calls, plan.judge_calls
    (6, 0)
    """
    waiting = [case for case in suite.cases if not case.suspended and case.id not in done]
    return CallPlan(
        cases=sum(case.calibration is None for case in waiting),
        samples=suite.samples,
        reused=sum(case.id in done for case in suite.cases),
        judge_calls=suite.samples * sum(_judge_calls(c) for case in waiting for c in suite.checks_of(case)),
    )


def _judge_calls(check: AssertionBase) -> int:
    return check.samples * _judge_calls(check.inner) if isinstance(check, Repeated) else int(is_judged(check))
