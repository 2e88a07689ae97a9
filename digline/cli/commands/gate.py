"""Commands that end with a verdict on a run."""

import click

from digline.cli import options
from digline.cli.gating import GateChoices, conclude, gating
from digline.cli.summary import print_verdict
from digline.cli.terminal import Terminal
from digline.core.comparison.facts import facts
from digline.core.comparison.judgement import Judgement
from digline.core.wording import Phrase, say
from digline.host.gating import gate_judgement
from digline.host.workspace import Request, open_workspace
from digline.report.wire import explain_json
from digline.report.wording.explanation import explain as explain_fact

_judging = options.stacked(options.on_suite, options.which_run())


@click.command()
@_judging
@gating
def compare(request: Request, reference: str, terminal: Terminal, choices: GateChoices) -> int:
    """Compare a run with the baseline. This is the gate."""
    judgement = gate_judgement(open_workspace(request), reference)
    # A person reads the run's key in the last lines.
    return conclude(
        judgement, choices, terminal, note=_note(reference, judgement) if choices.detail else None
    )


@click.command()
@_judging
@options.speaking()
@options.as_json
def explain(request: Request, reference: str, terminal: Terminal, as_json: bool) -> int:
    """State every fact about a run, against the baseline if there is one."""
    workspace = open_workspace(request)
    judgement = workspace.judge(reference).with_setup_withheld(workspace.disclosure)
    if as_json:
        note = _note(reference, judgement)
        terminal.json(explain_json(judgement, note=terminal.words(note) if note else ""))
    else:
        print_verdict(terminal, judgement.headline)
        terminal.line()
        for fact in facts(judgement):
            terminal.line(explain_fact(fact))
    return judgement.headline.exit_code


def _note(reference: str, judgement: Judgement) -> Phrase | None:
    key = judgement.run.key
    return None if reference == key else say("{reference} is {key}.", reference=reference, key=key)
