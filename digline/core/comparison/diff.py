"""Two runs side by side. Neither was approved, so there is no verdict, and swapping them swaps all."""

from dataclasses import dataclass
from typing import Literal

from digline.core.comparison.pairs import Scope, pairs, require_comparable
from digline.core.comparison.rule_wording import rule_sentence
from digline.core.comparison.rules import moved_rules, suite_deltas
from digline.core.comparison.setup_changes import ArtifactDelta, ConfigDelta, artifact_deltas, config_deltas
from digline.core.document.run import Run
from digline.core.limits import at_precision, within
from digline.core.phrases import say, say_n
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict

_RULES_NAMED = 5

Side = Literal["left", "right", "neither"]


@dataclass(frozen=True, slots=True)
class CheckDifference:
    case_id: str
    assertion: str
    scope: Scope
    left: Verdict | None
    right: Verdict | None
    outcome: Literal["same", "differs", "only_left", "only_right", "errored"]
    favours: Side = "neither"
    delta: float | None = None
    tolerance: float = 0.0
    flipped: bool = False

    @property
    def intervals_overlap(self) -> bool | None:
        """Whether the two sample ranges overlap, which excuses nothing. None unless both have one."""
        if self.flipped or not (self.left and self.right):
            return None
        left, right = self.left.score.samples, self.right.score.samples
        if not (left and right):
            return None
        return within(min(left), max(right)) and within(min(right), max(left))


@dataclass(frozen=True, slots=True)
class Difference:
    tenant: str
    suite: str
    left_environment: str
    right_environment: str
    checks: tuple[CheckDifference, ...]
    target_config_deltas: tuple[ConfigDelta, ...]
    artifact_deltas: tuple[ArtifactDelta, ...]
    judges: tuple[str, ...]

    @property
    def counts(self) -> dict[str, int]:
        outcomes = [check.outcome for check in self.checks]
        favours = [check.favours for check in self.checks]
        ranged = [c for c in self.checks if c.outcome == "differs" and c.intervals_overlap is not None]
        apart = [check.favours for check in ranged if not check.intervals_overlap]
        return {
            "total": len(outcomes),
            "differing": len(outcomes) - outcomes.count("same"),
            "within_tolerance": outcomes.count("same"),
            **{outcome: outcomes.count(outcome) for outcome in ("only_left", "only_right", "errored")},
            "favours_left": favours.count("left"),
            "favours_right": favours.count("right"),
            "interval_pairs": len(ranged),
            "left_exceeds": apart.count("left"),
            "right_exceeds": apart.count("right"),
        }


def diff(left: Run, right: Run) -> Difference:
    """Set two runs side by side, such as those of two prompts, with neither as the baseline.

    The result's `checks` say where the runs differ and which side each difference favours, and `counts` adds
    them up. There is no overall verdict, and noise excuses no difference. Runs that `compare` would refuse
    raise `Refusal`, as do runs with different rules or judges.
    """
    require_comparable(left, right)
    _require_one_ruler(left, right)
    return Difference(
        left.tenant,
        left.suite,
        left.environment,
        right.environment,
        tuple(
            _difference(scope, case_id, *pair)
            for scope, case_id, found in pairs(left, right)
            for pair in found
        ),
        config_deltas(right.target_config, left.target_config),
        artifact_deltas(right, left),
        left.judge_config.identities,
    )


def _require_one_ruler(left: Run, right: Run) -> None:
    if left.config_hash != right.config_hash:
        moved = [rule_sentence(rule) for rule in moved_rules(suite_deltas(right, left), {})]
        if (more := len(moved) - _RULES_NAMED) > 0:
            moved[_RULES_NAMED:] = [say_n("{n} more rule", "{n} more rules", more)]
        raise Refusal(
            say("These runs were judged by different rules: {rules}.", rules=moved)
            if moved
            else say("These runs were judged by different rules."),
            say("Judge one of them again under the other's rules, with: digline rejudge"),
        )
    judges = [sorted(run.judge_config.identities) for run in (left, right)]
    if judges[0] != judges[1]:
        first, second = (", ".join(names) or "?" for names in judges)
        raise Refusal(
            say("These runs had different judges: {first} and {second}.", first=first, second=second),
            say("Judge one of them again under the other's rules, with: digline rejudge"),
        )


def _difference(scope: Scope, case_id: str, left: Verdict | None, right: Verdict | None) -> CheckDifference:
    verdict = left or right
    assert verdict is not None
    where = (case_id, verdict.name, scope, left, right)
    if left is None or right is None:
        return CheckDifference(*where, "only_left" if left else "only_right")
    if left.score.score is None or right.score.score is None:
        return CheckDifference(*where, "errored")
    delta = at_precision(right.score.score - left.score.score)
    tolerance = max(left.tolerance, right.tolerance)
    flipped = left.status != right.status
    if not flipped and within(abs(delta), tolerance):
        return CheckDifference(*where, "same", "neither", delta, tolerance)
    right_is_ahead = right.passed if flipped else delta > 0
    return CheckDifference(
        *where, "differs", "right" if right_is_ahead else "left", delta, tolerance, flipped
    )
