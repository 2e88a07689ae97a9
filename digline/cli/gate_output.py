"""What the commands that gate a pipeline share: their flags, their output and their exit code."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from digline.cli import options
from digline.cli.terminal import STATE_COLOURS, Terminal
from digline.core.comparison.headline import Headline, State
from digline.core.comparison.judgement import Judgement
from digline.core.evidence.gates import GATES, Gate, GateResult
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.report.gate.checklist import Row, rows
from digline.report.gate.markdown import render_markdown
from digline.report.gate.summary import GateSummary, verdict_lines
from digline.report.json_output import gate_json
from digline.store.files import STORE_FOLDER, writing

_NO_VERDICT = say("The gate ended without a verdict. Its log says why.")
# What is more likely a suite, its cases or a projection, named by a slip, than an earlier result.
_INPUTS = (".py", ".toml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")

false_alarms_option = click.option(
    "--false-alarms",
    type=float,
    metavar="RATE",
    help="The evidence gate's rate of false alarms. Default: 0.05.",
)


@dataclass(frozen=True, slots=True)
class GateChoices:
    detail: str | None
    gate: Gate
    false_alarms: float | None
    junit: Path | None
    markdown: Path | None


def gate_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --locale and the gate's flags, and gives the command a `terminal` and its `choices`."""

    @options.locale_option()
    @options.json_detail("headline")
    @click.option(
        "--gate",
        type=click.Choice(GATES),
        default="rules",
        help="Check by check, or by a test of the whole run.",
    )
    @false_alarms_option
    @_result_file("--junit", "Also write the result as JUnit XML.")
    @_result_file("--markdown", "Also write the result as Markdown.")
    @wraps(command)
    def with_choices(
        terminal: Terminal,
        detail: str | None,
        gate: Gate,
        false_alarms: float | None,
        junit: Path | None,
        markdown: Path | None,
        **others: Any,
    ) -> Any:
        choices = GateChoices(detail, gate, false_alarms, junit, markdown)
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


def conclude(
    judgement: Judgement,
    choices: GateChoices,
    terminal: Terminal,
    *,
    labels: Mapping[str, str] | None = None,
    note: Phrase | None = None,
) -> int:
    """Write and print all that was asked for, and return the exit code. The judgement has a baseline."""
    decision = GateResult.of(judgement, choices.gate, choices.false_alarms)
    outline, words = GateSummary(decision, labels or {}, note), terminal.words
    if choices.junit:
        suite = f"{judgement.run.tenant}.{judgement.run.suite}"
        _write(terminal, _junit(suite, list(rows(outline)), terminal), choices.junit)
    if choices.markdown:
        _write(terminal, render_markdown(outline, words), choices.markdown)
    if choices.detail:
        terminal.json(gate_json(outline, words, full=choices.detail == "full"))
    else:
        print_outline(terminal, outline)
    return decision.exit_code


def _result_file(flag: str, about: str) -> options.Decorator:
    """Read before any other flag, so that neither a bad value nor a kill leaves an earlier result."""

    def claim(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and path.is_file():
            if path.suffix.lower() in _INPUTS:
                raise Refusal(say("{path} exists already.", path=str(path)), say("Write it somewhere else."))
            _write_no_verdict(Terminal("en"), **{flag.removeprefix("--"): path})
        return path

    return click.option(flag, type=options.FILE, is_eager=True, callback=claim, help=about)


def _write_no_verdict(terminal: Terminal, junit: Path | None = None, markdown: Path | None = None) -> None:
    """Or the files of an earlier, green gate would be read as this one's."""
    if markdown:
        with suppress(Refusal):
            _write(terminal, f"## {terminal.words(_NO_VERDICT)}\n", markdown)
    if junit:
        with suppress(Refusal):
            failed = Row("gate", "verdict", "error", [_NO_VERDICT])
            _write(terminal, _junit("digline", [failed], terminal), junit)


def _junit(suite: str, tests: list[Row], terminal: Terminal) -> str:
    from digline.report.gate.junit import render_junit

    return render_junit(suite, tests, terminal.words)


def _write(terminal: Terminal, text: str, path: Path) -> None:
    if STORE_FOLDER not in path.resolve().parts:  # which the terminal refuses
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
    terminal.document(text, path)


def print_verdict(terminal: Terminal, headline: Headline) -> None:
    _verdict(terminal, verdict_lines(headline), headline.state)


def print_outline(terminal: Terminal, outline: GateSummary) -> None:
    _verdict(terminal, outline.verdict, outline.decision.state)
    for section in outline.sections:
        terminal.heading(section.title, STATE_COLOURS.get(section.tone))
        for line in section.lines:
            terminal.line(line, indent=2)
    terminal.line()
    for line in outline.closing:
        terminal.line(line)


def _verdict(terminal: Terminal, lines: Sequence[Phrase], state: State) -> None:
    terminal.line(lines[0], colour=STATE_COLOURS[state], bold=True)
    for line in lines[1:]:
        terminal.line(line)
