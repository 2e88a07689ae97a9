"""Commands that end with a verdict on a run."""

from dataclasses import replace
from pathlib import Path

import click

from digline.cli import options
from digline.cli.summary import print_comparison, print_verdict, verdict_sentence
from digline.cli.terminal import Terminal
from digline.core.comparison.facts import facts
from digline.core.comparison.judgement import Judgement
from digline.core.wording import say
from digline.host.judging import require_baseline
from digline.host.reading import read_beside
from digline.host.workspace import Request, open_workspace
from digline.report.explanation import explain as explain_fact
from digline.report.html import render_report
from digline.report.sheet import Sheet
from digline.report.wire import compare_json, explain_json

_judging = options.stacked(options.on_suite, options.which_run())


@click.command()
@_judging
@options.speaking()
@options.json_detail("headline")
def compare(request: Request, reference: str, terminal: Terminal, detail: str | None) -> int:
    """Compare a run with the baseline. This is the gate."""
    workspace = open_workspace(request)
    clear = Judgement.of(workspace.find_run(reference), require_baseline(workspace.stored))
    # That a file changed is said either way. Its text is never printed.
    judgement = clear.with_setup_withheld(replace(workspace.disclosure, artifacts=True))
    if detail:
        sentence, note = verdict_sentence(terminal, judgement.headline), _note(terminal, reference, judgement)
        terminal.json(compare_json(judgement, sentence=sentence, note=note, full=detail == "full"))
    else:
        print_comparison(terminal, judgement)
    return judgement.headline.exit_code


@click.command()
@_judging
@options.speaking()
@options.as_json
def explain(request: Request, reference: str, terminal: Terminal, as_json: bool) -> int:
    """State every fact about a run, against the baseline if there is one."""
    workspace = open_workspace(request)
    judgement = workspace.judge(reference).with_setup_withheld(workspace.disclosure)
    if as_json:
        terminal.json(explain_json(judgement, note=_note(terminal, reference, judgement)))
    else:
        print_verdict(terminal, judgement.headline)
        terminal.line()
        for fact in facts(judgement):
            terminal.line(explain_fact(fact))
    return judgement.headline.exit_code


@click.command()
@_judging
@options.speaking(must_choose=True)
@click.option("--out", type=options.FILE, help="Default: standard output.")
@click.option("--redacted", is_flag=True, help="Leave out reasons and files. Case ids stay.")
def report(request: Request, reference: str, terminal: Terminal, out: Path | None, redacted: bool) -> int:
    """Write the report as one HTML file."""
    workspace = open_workspace(request)
    judgement = workspace.judge(reference)
    if redacted:
        sheet = Sheet(judgement.redacted(workspace.disclosure))
        terminal.line(
            say("A redacted report still names its cases. For no names, use: digline project"), aside=True
        )
    else:
        reading = read_beside(workspace.stored, judgement, answers=False)
        sheet = Sheet(judgement, reading.notes)
        for fault in reading.faults:
            terminal.refusal(fault)
    terminal.document(render_report(sheet, terminal.locale), out)
    return judgement.headline.exit_code


def _note(terminal: Terminal, reference: str, judgement: Judgement) -> str:
    key = judgement.run.key
    return (
        "" if reference == key else terminal.words(say("{reference} is {key}.", reference=reference, key=key))
    )
