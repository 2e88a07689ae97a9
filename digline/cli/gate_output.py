"""What the commands that gate a pipeline share: their flags, their output and their exit code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from digline.cli import options
from digline.cli.terminal import STATE_COLOURS, Terminal, leave_to_the_exit
from digline.core.gate.verdict import RunVerdict, VerdictState
from digline.core.phrases import Phrase, say
from digline.core.policy import NO_OVERRIDES, Overrides
from digline.core.refusals import Refusal
from digline.host.runs.commits import ON_A_CLEAN_CHECKOUT, is_commit_tied, require_measured_on, untied_note
from digline.host.workspace import Workspace, gate_judgement
from digline.report.gate.checklist import ChecklistRow, rows, verdict_row
from digline.report.gate.markdown import render_markdown
from digline.report.gate.summary import GateSection, GateSummary
from digline.report.json_output import OUTPUT_VERSION, gate_json
from digline.report.wording.verdict_wording import verdict_lines
from digline.store.base.files import STORE_FOLDER, writing

_NO_VERDICT = say("The gate ended without a verdict. Its log says why.")
# What is more likely a suite, its cases or a projection, named by a slip, than an earlier result.
_INPUTS = (".py", ".toml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")


@dataclass(frozen=True, slots=True)
class GateChoices:
    detail: str | None
    overrides: Overrides
    commit: str | None
    junit: Path | None
    markdown: Path | None


def gate_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --locale and the gate's flags, and gives the command a `terminal` and its `choices`."""
    commit = click.option(
        "--commit", metavar="SHA", help="Refuse a run that was not measured on this commit."
    )
    return options.stacked(options.overriding, commit, result_options)(command)


def result_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags that say how the result is given."""

    @options.locale_option()
    @options.json_detail("headline")
    @_result_file("--junit", "Also write the result as JUnit XML.")
    @_result_file("--markdown", "Also write the result as Markdown.")
    @wraps(command)
    def with_choices(
        terminal: Terminal,
        detail: str | None,
        commit: str | None,
        junit: Path | None,
        markdown: Path | None,
        overrides: Overrides = NO_OVERRIDES,
        **others: Any,
    ) -> Any:
        choices = GateChoices(detail, overrides, commit, junit, markdown)
        try:
            if junit and markdown and junit.resolve() == markdown.resolve():
                raise Refusal(say("--junit and --markdown name the same file."), say("Give each its own."))
            return command(terminal=terminal, choices=choices, **others)
        except BrokenPipeError:  # the files are written first, and stand
            raise
        except BaseException:
            _write_no_verdict(terminal, junit=junit, markdown=markdown)
            raise

    return with_choices


def gate_stored_run(
    workspace: Workspace,
    reference: str,
    root: Path,
    choices: GateChoices,
    terminal: Terminal,
    *,
    just_made: bool = False,
) -> int:
    judgement = gate_judgement(workspace, reference, choices.overrides)
    leave_to_the_exit(workspace, judgement)
    run, notes = judgement.run, []
    if choices.detail and reference != run.key:  # a person reads the key in the last lines
        notes.append(say("{reference} is {key}.", reference=reference, key=run.key))
    if choices.commit is not None:
        require_measured_on(run, choices.commit, root, ON_A_CLEAN_CHECKOUT)
    if choices.commit is not None or just_made:
        notes += untied_note(run, tied=is_commit_tied(workspace.stored, run.key))
    if any(each.kind == "other" for each in judgement.findings) and not any(c.responses for c in run.results):
        notes.append(
            say("To be told what went wrong in the answers, set record_responses=True in the suite.")
        )
    return conclude(GateSummary(judgement, notes=notes), choices, terminal)


def conclude(summary: GateSummary, choices: GateChoices, terminal: Terminal, **more: object) -> int:
    """Write and print all that was asked for, and return the exit code. `more` is added to the JSON."""
    run, words = summary.judgement.run, terminal.words
    if choices.junit:
        _write(terminal, _junit(f"{run.tenant}.{run.suite}", list(rows(summary)), terminal), choices.junit)
    if choices.markdown:
        _write(
            terminal,
            render_markdown(words, summary.opening, summary.sections, summary.closing),
            choices.markdown,
        )
    if choices.detail:
        terminal.json(gate_json(summary, words, full=choices.detail == "full") | more)
    else:
        print_summary(terminal, summary)
    return summary.exit_code


class Brief(NamedTuple):
    """A result where there is no comparison to show."""

    exit_code: int
    tone: VerdictState
    opening: Sequence[Phrase]
    sections: Sequence[GateSection]
    closing: Sequence[Phrase]


def conclude_briefly(
    suite: str, brief: Brief, choices: GateChoices, terminal: Terminal, **json: object
) -> int:
    exit_code, tone, opening, sections, closing = brief
    lines = [*opening, *(line for section in sections for line in (section.title, *section.lines)), *closing]
    if choices.junit:
        _write(terminal, _junit(suite, [verdict_row(exit_code, lines)], terminal), choices.junit)
    if choices.markdown:
        _write(terminal, render_markdown(terminal.words, opening, sections, closing), choices.markdown)
    if choices.detail:
        sentence = " ".join(map(terminal.words, [*opening, *closing]))
        terminal.json(
            {"output_version": OUTPUT_VERSION, "sentence": sentence, **json, "exit_code": exit_code}
        )
    else:
        _print(terminal, tone, opening, sections, closing)
    return exit_code


def _result_file(flag: str, about: str) -> options.Decorator:
    """Make the option for a result file.

    Read before any other flag, so that neither a bad value nor a kill leaves an earlier result.
    """

    def claim(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and path.is_file():
            if path.suffix.lower() in _INPUTS:
                raise Refusal(say("{path} exists already.", path=str(path)), say("Write it somewhere else."))
            _write_no_verdict(Terminal("en"), **{flag.removeprefix("--"): path})
        return path

    return click.option(flag, type=options.FILE, is_eager=True, callback=claim, help=about)


def _write_no_verdict(terminal: Terminal, junit: Path | None = None, markdown: Path | None = None) -> None:
    """Write that there is no verdict, so that an earlier gate's files are not read as this one's."""
    if markdown:
        with suppress(Refusal):
            _write(terminal, f"## {terminal.words(_NO_VERDICT)}\n", markdown)
    if junit:
        with suppress(Refusal):
            failed = ChecklistRow("gate", "verdict", "error", [_NO_VERDICT])
            _write(terminal, _junit("digline", [failed], terminal), junit)


def _junit(suite: str, tests: list[ChecklistRow], terminal: Terminal) -> str:
    from digline.report.gate.junit import render_junit

    return render_junit(suite, tests, terminal.words)


def _write(terminal: Terminal, text: str, path: Path) -> None:
    if STORE_FOLDER not in path.resolve().parts:  # which the terminal refuses
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
    terminal.document(text, path)


def print_verdict(terminal: Terminal, verdict: RunVerdict) -> None:
    _verdict(terminal, verdict_lines(verdict), verdict.tone)


def print_summary(terminal: Terminal, summary: GateSummary) -> None:
    tone = "not_worse" if summary.accepted else summary.judgement.verdict.tone
    _print(terminal, tone, summary.opening, summary.sections, summary.closing)


def _print(
    terminal: Terminal,
    tone: VerdictState,
    opening: Sequence[Phrase],
    sections: Sequence[GateSection],
    closing: Sequence[Phrase],
) -> None:
    _verdict(terminal, opening, tone)
    for section in sections:
        terminal.heading(section.title, STATE_COLOURS.get(section.tone))
        for line in section.lines:
            terminal.line(line, indent=2)
    terminal.line()
    for line in closing:
        terminal.line(line)


def _verdict(terminal: Terminal, lines: Sequence[Phrase], state: VerdictState) -> None:
    terminal.line(lines[0], colour=STATE_COLOURS[state], bold=True)
    for line in lines[1:]:
        terminal.line(line)
