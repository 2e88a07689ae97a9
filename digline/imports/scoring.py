"""From another tool's marks to verdicts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from digline.core.document.classification import MOST_SAMPLES
from digline.core.identity import config_hash, digest
from digline.core.limits import between, meets
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.samples import fold
from digline.core.validation import is_number, require_text
from digline.core.verdicts import Score, Verdict, status_of
from digline.imports.results import CheckResult, ImportedSample, Results


class _Rule(NamedTuple):
    identity: str
    threshold: float
    tolerance: float


@dataclass(frozen=True, slots=True)
class Scoring:
    """The user's settings for an import, by check. A scale is a check's worst value and its best."""

    thresholds: Mapping[str, float] = field(default_factory=dict)
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    without: Collection[str] = ()

    def require_fits(self, results: Results) -> None:
        marks = results.marks
        known = dict.fromkeys(mark.check for mark in marks)
        for check in known:
            require_text("check", check)
        if unknown := [c for c in (*self.thresholds, *self.scales, *self.without) if c not in known]:
            raise Refusal(
                say("The file has no check named {name}.", name=repr(unknown[0])),
                say("Choose from {choices}.", choices=", ".join(known)),
            )
        if settled := self.thresholds.keys() - {m.check for m in marks if self._own_threshold(m) is None}:
            raise Refusal(
                say("The file has its own threshold for {name}.", name=min(settled)),
                say("Change it in {tool}.", tool=results.tool),
            )

    def verdicts(self, attempts: Sequence[ImportedSample]) -> list[Verdict]:
        """Make one verdict for each check, with the attempts as its samples."""
        if len(attempts) > MOST_SAMPLES:
            raise Refusal(say("A case is repeated more than {most} times.", most=MOST_SAMPLES))
        samples: dict[str, list[Verdict]] = defaultdict(list)
        for mark in (m for attempt in attempts for m in attempt.marks if m.check not in self.without):
            samples[mark.check].append(self._verdict(mark))
        return [_mean_verdict(of_check) for of_check in samples.values()]

    def stricter(self, results: Results) -> list[str]:
        """The checks that the tool passed somewhere, and that the default threshold fails."""
        marks = results.marks
        chosen = {*self.thresholds, *self.without}
        passed = (m for m in marks if m.passed and m.check not in chosen and self._own_threshold(m) is None)
        return sorted({mark.check for mark in passed if self._verdict(mark).status == "fail"})

    def _verdict(self, mark: CheckResult) -> Verdict:
        own = self._own_threshold(mark)
        threshold = self.thresholds.get(mark.check, 1.0) if own is None else own
        score, reason = self._scaled(mark.check, mark.value), mark.reason
        if score is None and is_number(mark.value):
            reason = f"the score {mark.value:g} is off its scale: set one with --scale"
        if score is not None and mark.passed is False and meets(score, threshold):
            # A grader can fail an answer and still score it high. What failed there never passes here.
            score, reason = 0.0 if threshold else None, f"{reason} (failed with a score of {score:g})"
        elif score is not None and mark.passed and self._contradicts_its_pass(mark, score):
            score, reason = 1.0, f"{reason} (passed with a score of {score:g})"
        return Verdict(
            Score(mark.check, score),
            threshold,
            status_of(score, threshold),
            reason,
            judged=mark.judged,
            # Not of what the check looks for: that is the owner's, and its digest could be guessed.
            assertion_id=digest({"imported": mark.check, "scale": self.scales.get(mark.check)}),
        )

    def _contradicts_its_pass(self, mark: CheckResult, score: float) -> bool:
        """Whether a passed check has a failing score, as an inverted one can. It could never get worse."""
        own = self._own_threshold(mark)
        return mark.check not in self.scales and (score == 0 if own is None else not meets(score, own))

    def _own_threshold(self, mark: CheckResult) -> float | None:
        return 0.0 if mark.threshold == 0 else self._scaled(mark.check, mark.threshold)

    def _scaled(self, check: str, value: float | None) -> float | None:
        """Scale a value to between 0 and 1. One that falls outside is None, and never clamped."""
        worst, best = self.scales.get(check, (0, 1))
        share = (value - worst) / (best - worst) if is_number(value) else None
        return share if is_number(share) and between(0, share, 1) else None


def rules_hash(verdicts: Collection[Verdict], samples: int) -> str:
    return config_hash({_Rule(v.assertion_id, v.threshold, v.tolerance) for v in verdicts}, samples=samples)


def _mean_verdict(samples: Sequence[Verdict]) -> Verdict:
    """Average the samples, as these tools do. They ask for no agreement, so one error cannot be outvoted."""
    errors = [verdict for verdict in samples if verdict.errored]
    if errors and len(samples) > 1:
        counts = {"samples": len(samples), "errored_samples": len(errors)}
        return replace(errors[0], score=Score(errors[0].name, None, counts))
    return fold(samples, min_agreement=0)
