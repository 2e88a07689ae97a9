"""A gate as a list of tests, for JUnit and pytest. It has a failure or an error unless the gate exits 0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from digline.core.comparison.deltas import AssertionDelta
from digline.core.gate.verdict import EXIT_UNJUDGED
from digline.core.phrases import Phrase, say
from digline.report.gate.summary import GateSummary
from digline.report.visible import visible
from digline.report.wording.verdict_wording import caution

RowStatus = Literal["passed", "failed", "error", "skipped"]

_OF_EXIT_CODE: tuple[RowStatus, ...] = ("passed", "failed", "error")


class ChecklistRow(NamedTuple):
    """One test. Its `part` and `name` are the same in every language, as CI follows a test by them."""

    part: Literal["gate", "cautions", "rules", "evidence", "cases", "measures"]
    name: str
    status: RowStatus
    lines: Sequence[Phrase | str] = ()


def rows(summary: GateSummary) -> Iterator[ChecklistRow]:
    """The verdict, the cautions, the loosened rules, the falls over many cases, and each case's checks."""
    seen: Counter[tuple[str, str]] = Counter()
    for row in _rows(summary):
        if summary.accepted and row.status in ("failed", "error"):
            row = row._replace(status="skipped")
        name = visible(row.name)
        seen[row.part, name] += 1
        nth = seen[row.part, name]  # some servers keep only the last test of a name
        yield row._replace(name=name if nth == 1 else f"{name} ({nth})")


def verdict_row(exit_code: int, lines: Sequence[Phrase | str]) -> ChecklistRow:
    return ChecklistRow("gate", "verdict", _OF_EXIT_CODE[min(exit_code, EXIT_UNJUDGED)], lines)


def _rows(summary: GateSummary) -> Iterator[ChecklistRow]:
    sections = [line for section in summary.sections for line in (section.title, *section.lines)]
    told = [*summary.opening, *sections, *summary.closing]
    yield verdict_row(summary.exit_code, told)
    for each in summary.judgement.verdict.cautions:
        if each != "rules_loosened":  # which has a row for each rule
            yield ChecklistRow("cautions", each, "skipped", [caution(summary.judgement.verdict, each)])
    for rule in summary.judgement.moved_rules:
        if rule.direction == "loosened":
            name = f"{summary.label(rule.rule, rule.assertion_id)} {rule.field}".strip()
            yield ChecklistRow("rules", name, "skipped", [summary.rule(rule)])
    yield from (ChecklistRow("evidence", check, "failed", [line]) for check, line in summary.falls())
    missed = {case.case_id for case in summary.judgement.run.results if case.out_of_band}
    for delta in summary.comparison.deltas:
        verdict = delta.current or delta.baseline
        assert verdict is not None
        check = summary.label(verdict.name, verdict.assertion_id)
        if delta.scope == "run":
            yield ChecklistRow("measures", check, *_result(summary, delta))
        elif delta.case_id in missed:
            doubt = say("The judge missed a calibration, so its scores are in doubt.")
            yield ChecklistRow("cases", f"{delta.case_id}: {check}", "error", [doubt])
        else:
            yield ChecklistRow("cases", f"{delta.case_id}: {check}", *_result(summary, delta))


def _result(summary: GateSummary, delta: AssertionDelta) -> tuple[RowStatus, Sequence[Phrase]]:
    if delta.stops_the_gate:
        return "failed", [summary.check(delta)]
    if (delta.current and delta.current.errored) or (delta.outcome == "errored" and delta.counted):
        return "error", [say("could not be judged")]
    if delta.outcome in ("new", "missing", "errored") or delta.denominator_moved:
        return "skipped", [summary.check(delta)]
    return "passed", ()
