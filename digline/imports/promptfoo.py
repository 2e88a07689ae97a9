"""The JSON that `promptfoo eval -o` writes. Its `config` may hold secrets, and is never read."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from digline.core.cases import Response
from digline.core.document.parts import CaseNote, ConfigValue
from digline.core.identity import canonical_json, digest
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.imports.promptfoo_checks import Assertion, mark_of, marks_of
from digline.imports.promptfoo_schema import Prompt, ProviderRef, ResultRow, Test, TokenUsage, read_file
from digline.imports.results import CheckResult, ImportedSample, Results, amount, without_stack_trace
from digline.inputs.text_files import log_note

_FAILED_TO_ANSWER = 2
_WHOLE_TEST = "whole test"


def read_promptfoo(data: bytes) -> Results:
    file = read_file(data)
    repeats = file.runtime_options and file.runtime_options.repeat
    # Rows are written as they finish, and names must not depend on that.
    rows = sorted(file.results.results, key=lambda row: (row.prompt_idx or 0, row.test_idx))
    prompts = _prompt_names(file.results.prompts, rows)
    columns = _column_names(rows, prompts)
    cases: dict[str, list[ImportedSample]] = defaultdict(list)
    notes, tests = {}, dict[str, Test]()
    for row, case_id in zip(rows, _case_ids(rows), strict=True):
        if len(columns) > 1:
            case_id = f"{case_id} [{columns[row.column]}]"
            notes[case_id] = CaseNote(group=columns[row.column])
        if tests.setdefault(case_id, row.test_case) != row.test_case:  # as repeats, they would pass for noise
            raise Refusal(
                say("Two tests have the same description and variables, and different checks."),
                say("Give each a description of its own."),
                cause=case_id,
            )
        cases[case_id].append(_attempt(row))
        if repeats and not row.vars and len(cases[case_id]) > repeats:
            raise Refusal(
                say("Two tests have the same description, and the file has no variables to tell them apart."),
                say("Give each a description of its own."),
                cause=case_id,
            )
    return Results(
        "promptfoo",
        cases,
        notes,
        _config(rows),
        {"source_id": file.eval_id or "", "measured_at": file.results.timestamp},
        {prompts[prompt.label]: prompt.raw for prompt in file.results.prompts if prompt.raw},
        cached=sum(row.cached for row in rows),
    )


def _case_ids(rows: list[ResultRow]) -> Iterator[str]:
    """Name each row's case by its description and variables: promptfoo has no stable id."""
    tests = [(row.test_case.description or "", digest(row.vars) if row.vars else "") for row in rows]
    uses = Counter(description for description, _ in set(tests))
    if shared := sorted(description for description, count in uses.items() if description and count > 1):
        note = say(
            "Several tests are described as {names}, so each is named by its variables too.", names=shared[:5]
        )
        log_note(note)
    for row, (description, variables) in zip(rows, tests, strict=True):
        if not description:
            yield variables or f"test {row.test_idx + 1}"
        else:
            yield description if uses[description] == 1 else f"{description} ({variables})"


def _prompt_names(prompts: list[Prompt], rows: list[ResultRow]) -> dict[str, str]:
    """Name each prompt by its label, or without one by its position, so that an edit still pairs."""
    names: dict[str, str] = {}
    for prompt in (*prompts, *(row.prompt for row in rows)):
        unlabelled = not prompt.label or (prompt.raw and prompt.label.endswith(prompt.raw))
        names.setdefault(prompt.label, f"prompt {len(names) + 1}" if unlabelled else prompt.label)
    return names


def _column_names(rows: list[ResultRow], prompts: dict[str, str]) -> dict[object, str]:
    plain = {row.column: f"{row.provider.name}, {prompts[row.prompt.label]}" for row in rows}
    names: dict[object, str] = {}
    uses: Counter[str] = Counter()
    for column, name in plain.items():
        uses[name] += 1
        names[column] = name if uses[name] == 1 else f"{name} #{uses[name]}"
    return names


def _config(rows: list[ResultRow]) -> dict[str, ConfigValue]:
    models = sorted({ProviderRef(row.provider.id).name for row in rows} - {""})
    return {"model": ", ".join(models)} if models else {}


def _attempt(row: ResultRow) -> ImportedSample:
    # `error` is also set when a check merely fails. Older files have no `failureReason`.
    failed = row.failure_reason == _FAILED_TO_ANSWER or bool(
        row.failure_reason is None and row.error and row.grading_result is None
    )
    failure = without_stack_trace(row.error or "the provider gave no answer") if failed else None
    marks = marks_of(row.test_case.assertions or [], row.grading_result, failure)
    test, grading = row.test_case, row.grading_result
    if test.threshold is not None or test.assert_scoring_function:
        # The test has a verdict of its own, which its checks do not tell.
        whole = replace(grading, passed=row.success) if grading and not failed else None
        marks.append(mark_of(_WHOLE_TEST, Assertion(threshold=test.threshold), whole, failure))
    elif not row.success and all(mark.passed for mark in marks):
        # As a fail it would be a new check, with nothing in the baseline to be worse than.
        reason = without_stack_trace(row.error or "no reason is given")
        marks.append(
            CheckResult(_WHOLE_TEST, None, f"promptfoo failed the test, and none of its checks: {reason}")
        )
    return ImportedSample(marks, None if failed else _response(row), failed)


def _response(row: ResultRow) -> Response | None:
    if row.response is None or (output := row.response.output) is None:
        return None
    tokens = row.response.token_usage or TokenUsage()
    return Response(
        output if isinstance(output, str | dict) else canonical_json(output),
        row.prompt.raw or None,
        None if row.cached else amount(row.cost),
        None if row.cached else amount(row.latency_ms),
        None if tokens.prompt is None else Usage(tokens.prompt, tokens.completion or 0),
    )
