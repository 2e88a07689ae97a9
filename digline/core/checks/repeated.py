"""Asking one check several times about one answer, to measure the judge's own noise."""

from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from typing import Any

from digline.core.checks.base import AssertionBase, ask
from digline.core.identity import digest, identity_data
from digline.core.outputs import EvaluatorInputs, OutputKind
from digline.core.phrases import say
from digline.core.samples import fold
from digline.core.validation import Ratio, as_agreement, invalid, require_count
from digline.core.verdicts import Verdict


@dataclass(frozen=True)
class Repeated(AssertionBase):
    """A check that asks `inner` several times about one answer, to even out a noisy judge.

    The score is the mean of the samples that have one. `samples` is 2 or more. `min_agreement` is the share
    of them that must agree on pass or on fail, such as "2/3". Below it the verdict is an error. The limits,
    `accepts` and the default name come from `inner`.

    The target is not called again: for that, set `Suite.samples`.

    >>> scores = iter([0.9, 0.6, 0.9])
    >>> polite = LlmRubric("Is it polite?", lambda prompt: JudgeReply(next(scores), "Its tone"), 0.7, 0.05)
    >>> verdict = Repeated(polite, samples=3, min_agreement="2/3")(EvaluatorInputs("One moment, please."))
    >>> verdict.status, verdict.score.score
    ('pass', 0.8)
    """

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
    def KIND(self) -> str | None:
        """The inner check's `KIND`, so that a repeated judged check still counts as judged."""
        return getattr(self.inner, "KIND", None)

    @cached_property
    def identity(self) -> str:
        """The digest that pairs this check's verdicts across runs.

        It covers the inner check's threshold and tolerance, so moving either makes a new check. It leaves
        out `floor_standard_errors`.
        """
        data = identity_data(self, leaving_out=self.NOT_IDENTITY)
        level: Any = data
        while isinstance(level := level.get("inner"), dict):
            level.pop("floor_standard_errors", None)
        return digest(data)

    def __call__(self, inputs: EvaluatorInputs) -> Verdict:
        folded = fold([ask(self.inner, inputs) for _ in range(self.samples)], float(self.min_agreement))
        return replace(folded, score=replace(folded.score, name=self.name), assertion_id=self.identity)


def require_check(field: str, check: object) -> None:
    """Refuse what is not a check. It need not derive from `AssertionBase` if it has these attributes."""
    undecorated = isinstance(check, AssertionBase) and not is_dataclass(check)
    needed = ("name", "identity", "threshold", "tolerance", "__call__")
    if isinstance(check, type) or undecorated or not all(hasattr(check, name) for name in needed):
        raise invalid(field, check, say("Use a built-in check, or a dataclass derived from AssertionBase."))


def innermost(check: AssertionBase) -> AssertionBase:
    return innermost(check.inner) if isinstance(check, Repeated) else check
