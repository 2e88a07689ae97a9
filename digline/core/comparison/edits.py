"""What was edited between two runs that their documents do not show: the cases, and the checks' code."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from digline.core.document.parts import Record

# Where a fall comes from, when it is not the commit's own.
Source = Literal["drift", "partly_drift", "inherited", "gain_lost", "accepted"]


class RuleFingerprint(Record, frozen=True):
    """A check or a measure. `code` is a digest of its own source and its judge's, and empty if built in."""

    identity: str
    name: str
    limits: str
    code: str
    settings: dict[str, str]


class RuleFingerprints(Record, frozen=True):
    """The rules that a run was judged by."""

    rules: tuple[RuleFingerprint, ...] = ()
    sampling: str = ""
    disclosure: str = ""


class Fingerprints(NamedTuple):
    """What a run was made from. `cases` has a digest for each field that is not at its default."""

    suite: RuleFingerprints
    cases: dict[str, dict[str, str]]


@dataclass(frozen=True, slots=True)
class Edits:
    cases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the fields that differ, by case id
    code: tuple[str, ...] = ()  # the names of the checks
    disclosure: bool = False
    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # of both runs' rules, by id
    unknown: bool = False  # one of the two runs has no record of what it was made from
    behind: bool = False  # it is a trial, whose commit does not contain the baseline's
    proposes: bool = False  # its commit has other checks than those that scored it
    checks_accepted: bool = False  # an owner accepted those with a trial of its change
    sources: tuple[Source, ...] = ()
    carried: int = 0  # the cases whose answers are those of an earlier run of the same files
    covered: int = 0  # the cases that are new or edited, and that the approved commit was asked about
    covered_failing: int = 0
    controlled: frozenset[str] = frozenset()  # the cases that are held to a control's answers
    # By case, the checks on which it is worse than the baseline, and held to a control or an acceptance.
    discounted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def discounted_checks(self) -> list[str]:
        return sorted({name for names in self.discounted.values() for name in names})


NO_EDITS = Edits()


def edits_between(now: Fingerprints | None, before: Fingerprints | None) -> Edits:
    """Find the edits between two runs. What either did not record is unknown, and never a change."""
    if now is None or before is None:
        return Edits(unknown=True)
    cases = {
        case_id: tuple(sorted({name for name, _ in fields.items() ^ earlier.items()}))
        for case_id, fields in sorted(now.cases.items())
        if (earlier := before.cases.get(case_id, fields)) != fields
    }
    code, earlier_code = _code_by_identity(now), _code_by_identity(before)
    rewritten = {
        identity for identity in code.keys() & earlier_code.keys() if code[identity] != earlier_code[identity]
    }
    return Edits(
        cases,
        tuple(sorted({rule.name for rule in now.suite.rules if rule.identity in rewritten})),
        bool(now.suite.disclosure and before.suite.disclosure)
        and now.suite.disclosure != before.suite.disclosure,
        {rule.identity: rule.settings for rule in (*before.suite.rules, *now.suite.rules)},
    )


def _code_by_identity(fingerprints: Fingerprints) -> dict[str, set[str]]:
    """The code digests of each identity: two checks that differ only in their judge's code share one."""
    code = defaultdict(set)
    for rule in fingerprints.suite.rules:
        code[rule.identity].add(rule.code)
    return code
