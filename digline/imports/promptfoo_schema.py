"""The parts of a promptfoo file that are read, with those of its older formats put as format 3 has them."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from digline.core.identity import digest
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.imports.promptfoo_checks import Assertion, Grading, outermost
from digline.imports.results import Count, convert, load_json

_TOOL = "promptfoo"
_FORMAT = 3


class ProviderRef(Struct):
    id: str | None = None
    label: str | None = None

    @property
    def name(self) -> str:
        """The label, or else the id without its URL, which can hold a key."""
        return self.label or re.sub(r"(https?|wss?)://.*", r"\1", self.id or "", flags=re.S)


class Prompt(Struct):
    raw: str = ""
    label: str = ""
    display: str = ""  # the label's earlier name

    def __post_init__(self) -> None:
        self.label = self.label or self.display


class Test(Struct, rename="camel"):
    description: str | None = None
    threshold: float | None = None
    assert_scoring_function: object = None
    assertions: list[Assertion] | None = field(name="assert", default=None)


class TokenUsage(Struct):
    prompt: Count | None = None
    completion: Count | None = None
    cached: Count | None = None


class _Answer(Struct, rename="camel"):
    output: Any = None
    token_usage: TokenUsage | None = None
    cached: bool | None = None


class ResultRow(Struct, rename="camel"):
    success: bool
    test_idx: int = 0
    prompt_idx: int | None = None
    provider: ProviderRef = field(default_factory=ProviderRef)
    prompt: Prompt = field(default_factory=Prompt)
    test_case: Test = field(default_factory=Test)
    vars: dict[str, Any] | None = None
    response: _Answer | None = None
    grading_result: Grading | None = None
    failure_reason: int | None = None
    error: str | None = None
    cost: float | None = None
    latency_ms: float | None = None

    @property
    def column(self) -> object:
        return (self.provider.name, self.prompt.label) if self.prompt_idx is None else self.prompt_idx

    @property
    def cached(self) -> bool:
        answer = self.response or _Answer()
        tokens = answer.token_usage or TokenUsage()
        # Older files have no flag: there, every token of such an answer is counted as cached.
        return bool(tokens.cached and not tokens.prompt) if answer.cached is None else answer.cached


class _TestWithVars(Test):
    vars: dict[str, Any] | None = None


class _TableLine(Struct):
    test: _TestWithVars | None = None


class _Head(Struct):
    prompts: list[Prompt | str] = field(default_factory=list)


class _Table(Struct):
    head: _Head = field(default_factory=_Head)
    body: list[_TableLine] = field(default_factory=list)


class Summary(Struct):
    results: list[ResultRow]
    version: int = _FORMAT
    prompts: list[Prompt] = field(default_factory=list)
    table: _Table = field(default_factory=_Table)
    timestamp: str = ""


class _Options(Struct):
    repeat: int | None = None


class ResultFile(Struct, rename="camel"):
    results: Summary
    eval_id: str | None = None
    runtime_options: _Options | None = None


def read_file(data: bytes) -> ResultFile:
    document = load_json(data, _TOOL)
    # The library, and early releases of the command, write the summary with nothing around it.
    bare = isinstance(document, dict) and isinstance(document.get("results"), list)
    file = ResultFile(convert(document, Summary, _TOOL)) if bare else convert(document, ResultFile, _TOOL)
    if (version := file.results.version) > _FORMAT:
        raise Refusal(
            say("This file is in promptfoo's format {version}, which is too new.", version=str(version)),
            say("Upgrade digline."),
        )
    if version < _FORMAT:
        _upgrade(file.results)
    return file


def _upgrade(summary: Summary) -> None:
    """Convert a format before 3, whose prompts and tests are only in the table, and not in the rows."""
    rows, table = summary.results, summary.table
    if not all(map(_has_check_results, rows)):
        raise _too_old(summary, say("it does not record the result of each check"))
    if rows and len({row.column for row in rows}) < len(table.head.prompts):
        raise _too_old(summary, say("it does not record which prompt and provider gave each answer"))
    summary.prompts = [Prompt(each, each) if isinstance(each, str) else each for each in table.head.prompts]
    rows.sort(key=lambda row: (digest(row.vars or {}), row.provider.name, row.prompt.label))
    if without_test := [row for row in rows if row.test_case == Test()]:
        listed = [(line.test.vars, line.test) for line in table.body if line.test]
        graded = [(row.vars, test) for row in without_test if (test := _test_as_graded(row))]
        tests = _by_variables(summary, graded) | _by_variables(summary, listed)
        for row in without_test:
            row.test_case = tests.get(digest(row.vars or {}), row.test_case)


def _has_check_results(row: ResultRow) -> bool:
    if (grading := row.grading_result) is None:
        return not (row.success or (row.response and row.response.output))  # the provider failed
    return grading.component_results is not None or grading.reason == "No assertions"


def _test_as_graded(row: ResultRow) -> Test | None:
    if (grading := row.grading_result) is None:
        return None
    return Test(assertions=[part.asked for part in outermost(grading.component_results or [])])


def _by_variables(summary: Summary, tests: Sequence[tuple[dict[str, Any] | None, Test]]) -> dict[str, Test]:
    found: dict[str, Test] = {}
    for variables, test in tests:
        if found.setdefault(digest(variables or {}), test) != test:
            raise _too_old(summary, say("it cannot tell apart two tests that have the same variables"))
    return found


def _too_old(summary: Summary, lack: Phrase) -> Refusal:
    return Refusal(
        say("This file is in promptfoo's format {version}: {lack}.", version=str(summary.version), lack=lack),
        say("Run the evaluation again with a current promptfoo."),
    )
