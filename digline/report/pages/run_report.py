"""A judged run, arranged as the report shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os.path import commonprefix
from typing import get_args

from digline.core.comparison.coverage import LostCase, lost_cases
from digline.core.comparison.rules import MovedRule
from digline.core.document.parts import CaseNote
from digline.core.document.run import CaseResult
from digline.core.evidence.findings import EvidenceSummary
from digline.core.gate.facts import Fact, facts
from digline.core.gate.judgement import Judgement
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.report.pages.case_rows import CaseRow, CheckRow, alone, compared, telling_apart
from digline.report.wording.case_wording import Section
from digline.report.wording.page_verdict import PageVerdict, page_verdict
from digline.report.wording.verdict_wording import BASELINE_LOST, STATE_WORDS

Sections = Mapping[Section, list[CaseRow]]

_NO_NOTE = CaseNote()
_SHORT_OPENING = 40


class RunReport:
    """`evidence` saves weighing it again. `faults` are side files that could not be read.

    With `of_its_day`, the judgement is against the baseline that there was then, and not the present one.
    """

    def __init__(
        self,
        judgement: Judgement,
        notes: Mapping[str, CaseNote] | None = None,
        evidence: EvidenceSummary | None = None,
        *,
        baseline_lost: bool = False,
        faults: Sequence[Refusal] = (),
        of_its_day: bool = False,
        approver: str = "",
        settings: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        self._settings = {**judgement.edits.settings, **(settings or {})}
        self.approver = approver
        self.of_its_day = of_its_day
        self.edits = judgement.edits
        self.faults = faults
        self._evidence = evidence
        self.judgement = judgement
        self._notes = notes or {}
        self.run = judgement.run
        self.baseline = judgement.baseline
        self.comparison = judgement.comparison
        self.headline = judgement.headline
        self.baseline_lost = baseline_lost
        self.is_the_baseline = self.baseline is not None and self.baseline.key == self.run.key
        self.is_earlier = of_its_day or (self.baseline is not None and self.run.key < self.baseline.key)

    @cached_property
    def verdict(self) -> PageVerdict:
        if self.baseline_lost:
            fix = say("Restore it from a backup, or approve a run again.")
            return PageVerdict("unjudged", STATE_WORDS["unjudged"], BASELINE_LOST, fix)
        return page_verdict(self.headline, self.evidence)

    @cached_property
    def lost(self) -> list[LostCase]:
        return lost_cases(self.run, self.baseline) if self.baseline else []

    @property
    def worse_checks(self) -> int:
        """Over all cases, and without the overall measures."""
        return sum(check.stops_the_gate for row in self.sections["worse"] for check in row.checks)

    @property
    def unrecorded(self) -> int:
        """The cases that were tried, and have no question or answer on record."""
        return sum(bool(case.verdicts) and not case.responses for case in self.run.results)

    @cached_property
    def evidence(self) -> EvidenceSummary | None:
        return self.judgement.evidence_summary(self._evidence)

    @cached_property
    def rows(self) -> Mapping[str, CaseRow]:
        """Every case of the run or of the baseline, by group and then by name."""
        checks: dict[str, list[CheckRow]] = defaultdict(list)
        if self.comparison:
            for delta in self.comparison.deltas:
                if delta.scope == "case":
                    checks[delta.case_id].append(compared(self.judgement, delta))
        else:
            checks.update({case.case_id: [alone(v) for v in case.verdicts] for case in self.run.results})
        if not self.run.projected and (labels := telling_apart(checks.values(), self._settings)):
            for each in checks.values():
                each[:] = [check._replace(name=labels.get(check.identity, check.name)) for check in each]
        cases = {case.case_id: case for case in self.run.results}
        rows = [
            CaseRow(cases.get(id) or CaseResult(id), checks[id], self._notes.get(id, _NO_NOTE))
            for id in {*cases, *checks}
        ]
        rows.sort(key=lambda row: (row.note.group is None, row.note.group, row.case.case_id))
        return {row.case.case_id: row for row in rows}

    def preview(self, question: str) -> str:
        """Without the opening that every question shares, such as a long fixed prompt."""
        start = self._shared_opening
        return f"…{question[start:]}" if start > _SHORT_OPENING and question[start:].strip() else question

    @cached_property
    def _shared_opening(self) -> int:
        """Its length, up to the start of a word."""
        questions = {text for row in self.rows.values() if (text := row.question)}
        shared = commonprefix(list(questions)) if len(questions) > 1 else ""  # noqa: RUF071 - not paths
        return max(shared.rfind(" "), shared.rfind("\n")) + 1

    @cached_property
    def sections(self) -> Sections:
        return in_sections(self.rows.values())

    @cached_property
    def groups(self) -> Counter[str | None]:
        """How many cases each group has. Empty when no case has a group."""
        sizes = Counter(row.note.group for row in self.rows.values())
        return sizes if any(sizes) else Counter()

    @cached_property
    def group_tallies(self) -> Counter[tuple[Section, str | None]]:
        return Counter((name, row.note.group) for name, rows in self.sections.items() for row in rows)

    @cached_property
    def checks(self) -> Mapping[str, str]:
        """The name of each check on cases, by its identity."""
        named = {check.identity: check.name for row in self.rows.values() for check in row.checks}
        return dict(sorted(named.items(), key=lambda item: item[1]))

    @cached_property
    def check_tallies(self) -> list[tuple[str, int, int]]:
        """Each check's name, on how many cases it passes, and on how many it was made."""
        verdicts = [verdict for case in self.run.results for verdict in case.verdicts]
        passed = Counter(verdict.name for verdict in verdicts if verdict.passed)
        return [(name, passed[name], n) for name, n in sorted(Counter(v.name for v in verdicts).items())]

    @cached_property
    def measures(self) -> list[CheckRow]:
        if self.comparison:
            rows = [
                compared(self.judgement, delta) for delta in self.comparison.deltas if delta.scope == "run"
            ]
        else:
            rows = [alone(verdict) for verdict in self.run.aggregate]
        return sorted(rows, key=lambda row: (row.family_and_group[0], row.family_and_group[1] or ""))

    @property
    def rules(self) -> list[MovedRule]:
        return self.judgement.moved_rules

    @cached_property
    def facts(self) -> list[Fact]:
        return facts(self.judgement, for_people=True)


def in_sections(rows: Iterable[CaseRow]) -> Sections:
    sections: dict[Section, list[CaseRow]] = {section: [] for section in get_args(Section)}
    for row in rows:
        for section in row.sections:
            sections[section].append(row)
    return sections
