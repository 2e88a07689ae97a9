"""The rules that moved between two runs, read from their verdicts. They are reported and never gate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.pairs import Scope, identities, slots, verdict_lists
from digline.core.comparison.setup_changes import SettingChange
from digline.core.document.run import Run
from digline.core.validation import is_number
from digline.core.verdicts import Verdict

Direction = Literal["loosened", "tightened", ""]
Expansion = Literal["new_group", "now_grouped", ""]

_RuleKey = tuple[Scope, str, int]


@dataclass(frozen=True, slots=True)
class SuiteDelta:
    """One moved value, or with no `field`, a whole rule that came or went."""

    rule: str
    assertion_id: str
    scope: Scope
    outcome: SettingChange
    direction: Direction = ""
    field: str = ""
    before: float | None = None
    after: float | None = None
    expansion: Expansion = ""


@dataclass(frozen=True, slots=True)
class Redefinition:
    """One rule of a name went, and one of that name came. Nothing compares them, so it counts as looser."""

    direction: ClassVar[Direction] = "loosened"
    outcome: ClassVar[str] = "redefined"
    field: ClassVar[str] = ""

    rule: str
    assertion_id: str
    settings: tuple[tuple[str, str | None, str | None], ...] = ()  # each one's name, before and after


MovedRule = SuiteDelta | Redefinition


def suite_deltas(run: Run, baseline: Run) -> tuple[SuiteDelta, ...]:
    """List how the rules changed from the baseline to the run, as read from their verdicts.

    Each item is a check or an aggregate that came or went, or one `field` of it that moved from `before` to
    `after`. Its `direction` is "loosened", "tightened" or empty. These changes never affect the exit code.
    Runs do not record `min_agreement`, so it is listed as "unknown" when a sampled suite's rules changed.
    """
    now, before = _rules(run), _rules(baseline)
    # A run whose cases were all suspended states no checks, which is not the same as having none.
    both_state_checks = all(any(scope == "case" for scope, _, _ in side) for side in (now, before))
    deltas: list[SuiteDelta] = []
    for key in sorted(now.keys() | before.keys()):
        scope, identity, _ = key
        new, old = now.get(key), before.get(key)
        if new and old:
            deltas += _moved_values(SuiteDelta(new.name, identity, scope, "changed"), new, old)
        elif scope == "case" and not both_state_checks:
            continue
        elif new:
            expansion = _expansion(new.name, baseline) if scope == "run" else ""
            deltas.append(SuiteDelta(new.name, identity, scope, "new", "tightened", expansion=expansion))
        elif old:
            deltas.append(SuiteDelta(old.name, identity, scope, "missing", "loosened"))
    sampled = any((_samples(verdict) or 1) > 1 for verdict in (*now.values(), *before.values()))
    if sampled and run.config_hash != baseline.config_hash:
        # The one rule that no document records, so it is never guessed.
        deltas.append(SuiteDelta("min_agreement", "", "run", "unknown"))
    return tuple(deltas)


def moved_rules(deltas: Sequence[SuiteDelta], settings: Mapping[str, Mapping[str, str]]) -> list[MovedRule]:
    """The moved rules as people read them: the loosened first, and a redefinition as one row."""
    of_name: dict[tuple[Scope, str], list[SuiteDelta]] = defaultdict(list)
    for delta in deltas:
        if delta.outcome in ("missing", "new"):
            of_name[delta.scope, delta.rule].append(delta)
    rules: list[MovedRule] = []
    for delta in deltas:
        both = sorted(of_name[delta.scope, delta.rule], key=lambda each: each.outcome)
        if delta not in both or [each.outcome for each in both] != ["missing", "new"]:
            rules.append(delta)
        elif delta.outcome == "new":
            before, after = (settings.get(each.assertion_id) for each in both)
            moved = _moved_settings(before, after) if before and after else ()
            rules.append(Redefinition(delta.rule, delta.assertion_id, moved))
    return sorted(rules, key=lambda rule: rule.direction != "loosened")


def _moved_settings(
    before: Mapping[str, str], after: Mapping[str, str]
) -> tuple[tuple[str, str | None, str | None], ...]:
    return tuple(
        (name, before.get(name), after.get(name))
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    )


def _rules(run: Run) -> dict[_RuleKey, Verdict]:
    """One verdict for each rule: the loosest, should a custom check vary its limits by case."""
    alike: dict[tuple[Scope, tuple[str, ...]], list[Sequence[Verdict]]] = defaultdict(list)
    for scope, _, verdicts in verdict_lists(run):
        alike[scope, identities(verdicts)].append(verdicts)
    stated: dict[_RuleKey, dict[object, Verdict]] = defaultdict(dict)
    for (scope, layout), rows in alike.items():
        for slot, column in zip(slots(layout), zip(*rows, strict=True), strict=True):
            stated[scope, *slot].update(_one_of_each_kind(column))
    return {key: min(verdicts.values(), key=_strictness) for key, verdicts in stated.items()}


def _one_of_each_kind(verdicts: Sequence[Verdict]) -> dict[object, Verdict]:
    """By all that `_strictness` reads. Metadata may not hash."""
    return {
        (v.status, v.threshold, v.tolerance, v.floor_standard_errors, id(v.score.metadata.get("samples"))): v
        for v in verdicts
    }


def _strictness(v: Verdict) -> tuple[float, ...]:
    # A scored verdict comes first, as only that is sure to know its samples.
    return v.errored, v.threshold, -v.tolerance, -(v.floor_standard_errors or 0), _samples(v) or 0


def _moved_values(row: SuiteDelta, new: Verdict, old: Verdict) -> Iterator[SuiteDelta]:
    def moved(field: str, before: float | None, after: float | None, direction: Direction) -> SuiteDelta:
        return replace(row, field=field, before=before, after=after, direction=direction)

    if new.threshold != old.threshold:
        yield moved("threshold", old.threshold, new.threshold, _direction(new.threshold < old.threshold))
    if new.tolerance != old.tolerance:
        yield moved("tolerance", old.tolerance, new.tolerance, _direction(new.tolerance > old.tolerance))
    was, width = old.floor_standard_errors, new.floor_standard_errors
    if width != was:
        # Going from the range of the samples to a declared width, or back, can excuse more.
        looser = width is None or was is None or width > was
        yield moved("floor_standard_errors", was, width, _direction(looser))
    before, after = _samples(old), _samples(new)
    if before and after and before != after:
        # More samples measure better and also widen the noise floor, so this has no direction.
        yield moved("samples", before, after, "")


def _direction(looser: bool) -> Direction:
    return "loosened" if looser else "tightened"


def _samples(verdict: Verdict) -> int | None:
    count = verdict.score.metadata.get("samples")
    if count is not None and is_number(count):
        return int(count)
    return None if verdict.errored else 1


def _expansion(name: str, baseline: Run) -> Expansion:
    """Whether a new per-group gate comes from a new group, or from switching `by_group` on."""
    family, group = split_grouped_name(name)
    groups = [g for f, g in (split_grouped_name(v.name) for v in baseline.aggregate) if f == family]
    if group is None or group in groups:
        return ""
    return "new_group" if any(groups) else "now_grouped"
