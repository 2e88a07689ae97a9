"""A gate as a list of tests, for JUnit and pytest. It has a failure or an error unless the gate exits 0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from digline.core.comparison.deltas import AssertionDelta
from digline.core.phrases import Phrase, say
from digline.report.gate.summary import GateSummary
from digline.report.visible import visible

Status = Literal["passed", "failed", "error", "skipped"]

_OF_EXIT_CODE: tuple[Status, ...] = ("passed", "failed", "error")


class Row(NamedTuple):
    """`part` and `name` are the same in every language, as CI follows a test by them."""

    part: Literal["gate", "rules", "evidence", "cases", "measures"]
    name: str
    status: Status
    lines: Sequence[Phrase | str] = ()


def rows(outline: GateSummary) -> Iterator[Row]:
    """The verdict, the loosened rules, each test of the evidence, and then every check of every case."""
    seen: Counter[tuple[str, str]] = Counter()
    for row in _rows(outline):
        name = visible(row.name)
        seen[row.part, name] += 1
        nth = seen[row.part, name]  # some servers keep only the last test of a name
        yield row._replace(name=name if nth == 1 else f"{name} ({nth})")


def _rows(outline: GateSummary) -> Iterator[Row]:
    sections = [line for section in outline.sections for line in (section.title, *section.lines)]
    told = [*outline.verdict, *sections, *outline.closing]
    yield Row("gate", "verdict", _OF_EXIT_CODE[outline.decision.exit_code], told)
    for rule in outline.comparison.suite_deltas:
        if rule.direction == "loosened":
            name = f"{outline.label(rule.rule, rule.assertion_id)} {rule.field}".strip()
            yield Row("rules", name, "skipped", [outline.rule(rule)])
    for name, test, lines in outline.tests():
        if test.standing != "steady":
            status: Status = "failed" if test.fell else "passed" if test.standing == "tested" else "skipped"
            yield Row("evidence", name, status, lines)

    missed = {case.case_id for case in outline.decision.judgement.run.results if case.out_of_band}
    for delta in outline.comparison.deltas:
        verdict = delta.current or delta.baseline
        assert verdict is not None
        check = outline.label(verdict.name, verdict.assertion_id)
        if delta.scope == "run":
            yield Row("measures", check, *_result(outline, delta))
        elif delta.case_id in missed:
            doubt = say("The judge missed a calibration, so its scores are in doubt.")
            yield Row("cases", f"{delta.case_id}: {check}", "error", [doubt])
        else:
            yield Row("cases", f"{delta.case_id}: {check}", *_result(outline, delta))


def _result(outline: GateSummary, delta: AssertionDelta) -> tuple[Status, Sequence[Phrase]]:
    if outline.decision.stops(delta):
        return "failed", [outline.check(delta)]
    if (delta.current and delta.current.errored) or (delta.outcome == "errored" and delta.counted):
        return "error", [say("could not be judged")]
    if delta.outcome in ("new", "missing", "errored") or delta.denominator_moved:
        return "skipped", [outline.check(delta)]
    return "passed", ()
