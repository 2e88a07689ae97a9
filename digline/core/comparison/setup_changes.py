"""What changed in the system under test: its files, its model and its judge."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from digline.core.document.parts import Artifact, ConfigValue, SystemConfig
from digline.core.document.run import Run
from digline.core.outputs import same_value

# What was withheld or never recorded is `unknown`: never a change, and never left out.
SettingChange = Literal["same", "changed", "new", "missing", "unknown"]
CHANGES = ("changed", "new", "missing")


@dataclass(frozen=True, slots=True)
class ConfigDelta:
    field: str
    outcome: SettingChange
    before: ConfigValue = None
    after: ConfigValue = None
    withheld: bool = False


@dataclass(frozen=True, slots=True)
class ArtifactDelta:
    path: str
    outcome: SettingChange
    before: str | None = None
    after: str | None = None
    withheld: bool = False

    def changed_lines(self) -> list[str]:
        """The lines that went and came, each starting with - or +."""
        if self.outcome != "changed" or self.before is None or self.after is None:
            return []
        lines = list(difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0))
        return [line for line in lines[2:] if not line.startswith("@@")]


@dataclass(frozen=True, slots=True)
class Pins:
    """The paths whose content was approved, by what became of them."""

    drifted: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    unreferenced: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()

    @property
    def to_accept(self) -> tuple[str, ...]:
        return self.drifted + self.lost


def any_change(deltas: Iterable[ConfigDelta | ArtifactDelta]) -> bool:
    return any(delta.outcome in CHANGES for delta in deltas)


def config_deltas(now: SystemConfig, before: SystemConfig) -> tuple[ConfigDelta, ...]:
    deltas = []
    for field in sorted({*now.values, *now.withheld, *before.values, *before.withheld}):
        withheld = field in now.withheld or field in before.withheld
        old, new = before.values.get(field), now.values.get(field)
        # With several judges there are no single values, which says nothing about any of them.
        known = not withheld and all(side.values or side.withheld for side in (now, before))
        outcome = _change(
            field in before.values, field in now.values, same_value(old, new) if known else None
        )
        deltas.append(ConfigDelta(field, outcome if known else "unknown", old, new, withheld))
    return (*_identity_deltas(now, before), *deltas)


def artifact_deltas(run: Run, baseline: Run) -> tuple[ArtifactDelta, ...]:
    deltas = []
    for path in sorted({*run.artifacts, *baseline.artifacts}):
        old, new = (side.artifacts.get(path, Artifact()) for side in (baseline, run))
        same = old.sha == new.sha if old.sha and new.sha else None
        outcome = _change(path in baseline.artifacts, path in run.artifacts, same)
        deltas.append(ArtifactDelta(path, outcome, old.text, new.text, old.withheld or new.withheld))
    return tuple(deltas)


def pins(artifacts: tuple[ArtifactDelta, ...], run: Run, baseline: Run) -> Pins:
    outcomes = {delta.path: delta.outcome for delta in artifacts}

    def having(paths: tuple[str, ...], *wanted: SettingChange) -> tuple[str, ...]:
        return tuple(path for path in sorted(paths) if outcomes.get(path, "unknown") in wanted)

    unreferenced, vanished = having(run.pinned, "new"), having(baseline.pinned, "missing")
    return Pins(
        drifted=having(run.pinned, "changed", "missing"),
        # A pinned file that was renamed would otherwise slip through with any content.
        lost=vanished if unreferenced else (),
        unchecked=having(run.pinned, "unknown"),
        unreferenced=unreferenced,
        withdrawn=tuple(sorted(set(baseline.pinned) - set(run.pinned))),
    )


def _identity_deltas(now: SystemConfig, before: SystemConfig) -> list[ConfigDelta]:
    deltas = []
    for judge in sorted({*now.identities, *before.identities}):
        old, new = (judge if judge in side.identities else None for side in (before, now))
        outcome = _change(bool(old), bool(new), True) if now.recorded and before.recorded else "unknown"
        deltas.append(ConfigDelta("judge", outcome, old, new))
    return deltas


def _change(was: bool, is_now: bool, same: bool | None) -> SettingChange:
    if was != is_now:
        return "new" if is_now else "missing"
    if same is None:
        return "unknown"
    return "same" if same else "changed"
