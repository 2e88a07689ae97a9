"""Ceilings on cost and time. The score is graded, so that creeping towards the cap shows."""

from dataclasses import dataclass

from digline.core.checks.base import BuiltInCheck
from digline.core.limits import STORAGE_STEP, at_precision, meets, within
from digline.core.outputs import ALL_KINDS, EvaluatorInputs, OutputKind
from digline.core.validation import is_number, require_positive
from digline.core.verdicts import Verdict


@dataclass(frozen=True)
class _Budget(BuiltInCheck):
    def _against_cap(self, measure: str, measured: float | None, limit: str, cap: float) -> Verdict:
        if not is_number(measured) or measured < 0:
            return self._error(f"the target did not report a usable {measure}")
        score = cap / (cap + measured)
        over = not within(measured, cap)
        if over and meets(score, self.threshold):
            # The score is too coarse to show a small excess, and must never hide one.
            score = max(0.0, self.threshold - STORAGE_STEP)
        reason = f"{measure} is {at_precision(measured)}, {'over' if over else 'within'} the cap of {cap}"
        return self._graded(score, reason, {measure: measured, limit: cap, "ratio": measured / cap})


@dataclass(frozen=True)
class CostBudget(_Budget):
    """A check that one answer costs at most `max_usd` US dollars.

    The score is cap / (cap + cost), so a rising cost shows before it reaches the cap. `tolerance` applies
    to that score, not to dollars. The default threshold of 0.5 is the cap itself, and a higher one is
    stricter. If the response has no `cost_usd`, the verdict is an error.

    >>> budget = CostBudget(max_usd=0.03, tolerance=0.05)
    >>> verdict = budget(EvaluatorInputs("Your card is blocked.", cost_usd=0.01))
    >>> verdict.status, verdict.score.score
    ('pass', 0.75)
    """

    max_usd: float
    tolerance: float
    name: str = "cost_budget"
    threshold: float = 0.5
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _validate(self) -> None:
        require_positive("CostBudget.max_usd", self.max_usd)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        return self._against_cap("cost_usd", inputs.cost_usd, "max_usd", self.max_usd)


@dataclass(frozen=True)
class LatencyBudget(_Budget):
    """A check that one answer takes at most `max_ms` milliseconds.

    The score is cap / (cap + latency), so a slowdown shows before it reaches the cap. `tolerance` applies
    to that score, not to milliseconds. The default threshold of 0.5 is the cap itself, and a higher one is
    stricter. If the response has no `latency_ms`, the verdict is an error: your own target must time itself.

    >>> budget = LatencyBudget(max_ms=2000, tolerance=0.05)
    >>> budget(EvaluatorInputs("Your card is blocked.", latency_ms=2600)).status
    'fail'
    """

    max_ms: float
    tolerance: float
    name: str = "latency_budget"
    threshold: float = 0.5
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _validate(self) -> None:
        require_positive("LatencyBudget.max_ms", self.max_ms)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        return self._against_cap("latency_ms", inputs.latency_ms, "max_ms", self.max_ms)
