"""Asking one check several times about one answer, to measure the judge's own noise."""

from dataclasses import dataclass, field, replace

from digline.core.checks.base import AssertionBase, ask
from digline.core.outputs import EvaluatorInputs, OutputKind
from digline.core.sampling import fold
from digline.core.validation import Ratio, as_agreement, invalid, require_count
from digline.core.verdicts import Verdict
from digline.core.wording import say


@dataclass(frozen=True)
class Repeated(AssertionBase):
    inner: AssertionBase
    samples: int
    min_agreement: Ratio
    name: str = ""
    threshold: float = field(init=False)
    tolerance: float = field(init=False)
    floor_standard_errors: float | None = field(init=False)
    accepts: frozenset[OutputKind] = field(init=False)

    def __post_init__(self) -> None:
        require_check("Repeated.inner", self.inner)
        require_count("Repeated.samples", self.samples, least=2)
        object.__setattr__(self, "min_agreement", as_agreement(self.min_agreement, self.samples))
        object.__setattr__(self, "name", self.name or self.inner.name)
        for taken in ("threshold", "tolerance", "floor_standard_errors", "accepts"):
            object.__setattr__(self, taken, getattr(self.inner, taken, None))

    @property
    def is_judged(self) -> bool:
        return self.inner.is_judged

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        folded = fold([ask(self.inner, inputs) for _ in range(self.samples)], float(self.min_agreement))
        return replace(folded, score=replace(folded.score, name=self.name), assertion_id=self.identity)


def require_check(field: str, check: object) -> None:
    if not isinstance(check, AssertionBase) or not hasattr(check, "__dataclass_fields__"):
        raise invalid(field, check, say("Use a built-in check, or a dataclass derived from AssertionBase."))


def innermost(check: AssertionBase) -> AssertionBase:
    return innermost(check.inner) if isinstance(check, Repeated) else check
