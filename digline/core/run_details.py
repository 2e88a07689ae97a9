"""What is known of a run beyond its document: how it came about, and what its cases and rules were."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import msgspec

from digline.core.comparison.edits import RuleFingerprints, Source
from digline.core.document.json_text import json_line
from digline.core.document.parts import Record
from digline.core.perimeter.person import Person
from digline.core.scores import Passages

StartedWith = Literal["run", "rejudge", "import", "mcp", "worker"]
# A case's other fields are its inputs, which are kept only as long as the run's answers.
ALWAYS_KEPT = frozenset({"expected", "group", "label", "canary"})


def field_digest(as_json: bytes) -> str:
    return hashlib.blake2b(as_json, digest_size=8).hexdigest()


class ChecksInfo(Record, frozen=True):
    """Whose checks scored a run that the worker made."""

    commit: str = ""
    digest: str = ""
    approved: bool = False  # or they are those of the head of the branch, or the commit's own
    names: tuple[str, ...] = ()  # of checks and measures, as confined code gave them before it had a case
    changed: tuple[str, ...] = ()  # of those, the ones that the commit removes or changes, by its word then
    moves: tuple[str, ...] = ()  # a digest for each way in which the commit's own checks differ from these
    proposed: str = ""  # the key of the same answers as the commit's own checks score them, if those differ
    proposed_for: str = ""  # on that second run, the key of the first


class ControlInfo(Record, frozen=True):
    """What other commits showed of a run. It holds against one baseline."""

    against: str = ""  # that baseline's key
    run: str = ""  # the key of the answers that take the record's place
    sources: tuple[Source, ...] = ()  # with `inherited`, the branch's code is at fault
    suspects: tuple[str, ...] = ()  # the branch's commits between its last good run and its first bad one
    added: str = ""  # the key of the approved commit's answers to new cases, as they then were

    @property
    def met_a_drift(self) -> bool:
        return "drift" in self.sources


class RunInfo(Record, frozen=True):
    """How a run came about: its label, who started it and with what, and when it ended."""

    started_by: str
    started_with: StartedWith
    started_at: str  # or when it was last resumed
    label: str = ""
    finished_at: str = ""
    source: str = ""  # the suite's file, from the root
    commit_tied: bool = False  # whether the application that answered was loaded from the recorded commit
    cases_version: int = 0  # of the stored cases, if it ran those
    # Digests of what must still be the same for more answers to be of this run's system.
    system: dict[str, str | None] = {}  # noqa: RUF012 - msgspec copies it
    sources: dict[str, str] = {}  # noqa: RUF012
    # Of a run that the worker made.
    request: str = ""
    unconfined: bool = False
    services: tuple[str, ...] = ()  # those that it reached
    reused: str = ""  # the run of which it is a copy
    carried: int = 0  # how many cases have the answers of an earlier run of the same files
    checks: ChecksInfo = ChecksInfo()
    control: ControlInfo = ControlInfo()
    change: str = ""  # a digest of its name, for a trial
    merged: tuple[str, ...] = ()  # the accepted trials whose changes it holds, for a run of the branch
    added: str = ""  # of a baseline: the key of its commit's answers to cases that are new or edited since
    is_side_run: bool = False  # it is such answers, or a control's
    files: dict[str, bool] = {}  # noqa: RUF012 - whether git says that each of the baseline's has changed


class CaseDetails(NamedTuple):
    """One case as it was run. The bytes are JSON, which takes far less memory than its values would."""

    id: str
    group: str | None = None
    expected: str | None = None
    digests: bytes | None = None  # of each field that is not at its default, if the case was tried
    fields: bytes | None = None
    passages: bytes | None = None

    def digested(self) -> dict[str, str] | None:
        return msgspec.json.decode(self.digests or b"null", type=dict[str, str] | None)

    def without_inputs(self) -> Self:
        kept = {name: value for name, value in self._raw_fields().items() if name in ALWAYS_KEPT}
        return self._replace(fields=self.fields and json_line(kept), passages=None)

    def regrouped(self, labels: Mapping[str, str]) -> Self:
        """With its group's new label, if that has one, and the digest that the stored case now has."""
        if (label := labels.get(self.group or "")) is None:
            return self
        digests = (self.digested() or {}) | {"group": field_digest(json_line(label))}
        return self._replace(
            group=label,
            digests=self.digests and json_line(digests),
            fields=self.fields and json_line(self._raw_fields() | {"group": label}),
        )

    def struck(self, person: Person) -> Self:
        """With its fields' new digests, which are those of the stored case once that is struck."""
        had = {name: msgspec.json.decode(text) for name, text in self._raw_fields().items()}
        has = {
            n: json_line(new) for n, old in had.items() if n != "group" and (new := person.struck(old)) != old
        }
        digests = (self.digested() or {}) | {name: field_digest(text) for name, text in has.items()}
        return self._replace(
            expected=person.struck(self.expected),
            digests=self.digests and json_line(digests),
            fields=self.fields
            and json_line(self._raw_fields() | {n: msgspec.Raw(t) for n, t in has.items()}),
            passages=self.passages and json_line(person.struck(msgspec.json.decode(self.passages))),
        )

    def _raw_fields(self) -> dict[str, Any]:
        return msgspec.json.decode(self.fields or b"{}", type=dict[str, msgspec.Raw])


@dataclass(frozen=True, slots=True)
class Details:
    """All of a run's details. What is None was not recorded."""

    info: RunInfo | None = None
    rules: RuleFingerprints | None = None
    cases: Sequence[CaseDetails] = ()
    ancestors: tuple[str, ...] | None = None  # the newest commits that a trial's commit contains
    overlapped_by: tuple[str, ...] = ()  # the runs that started before this one, and ended after it

    def finished(self, info: RunInfo, passages: Mapping[str, Passages]) -> Self:
        """With what is known only once the cases have been asked."""
        cases = [
            case._replace(passages=json_line(passages[case.id])) if case.id in passages else case
            for case in self.cases
        ]
        return replace(self, info=info, cases=cases)
