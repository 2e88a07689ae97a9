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
    max_ms: float
    tolerance: float
    name: str = "latency_budget"
    threshold: float = 0.5
    accepts: frozenset[OutputKind] = ALL_KINDS

    def _validate(self) -> None:
        require_positive("LatencyBudget.max_ms", self.max_ms)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        return self._against_cap("latency_ms", inputs.latency_ms, "max_ms", self.max_ms)
