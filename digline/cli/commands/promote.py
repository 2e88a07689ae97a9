"""Commands for a person's decision about a run."""

from functools import partial
from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.comparison.coverage import failing_cases
from digline.core.events import Disposition
from digline.core.gate.judgement import Judgement
from digline.core.phrases import say, say_n
from digline.host.activity import system_user
from digline.host.baselines import approval
from digline.host.baselines.decisions import decide
from digline.host.runs.lookup import key_to_gate
from digline.host.runs.workspace import open_workspace
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions, rules_in_force
from digline.report.wording.verdict_wording import known_failures_note
from digline.store.runs.details import RunDetails

_reason = click.option("--reason", default="", help="Why. It is kept in the store, and never projected.")


@click.command()
@options.on_suite
@options.which_run(required=True)
@options.locale_option()
@click.option("--target", metavar="PATH[:ATTR]", help="The target that ran, if it declares prices.")
@click.option("--cases", type=options.FILE, help="The cases that ran, if a measure is by group.")
@options.sheet
@click.option("--replacing", metavar="KEY|none", required=True, help="The baseline that you compared with.")
@click.option("--accepting-pin", metavar="PATH", multiple=True, help="Accept that this pinned file changed.")
@click.option(
    "--accepting-rules", metavar="HASH", help="Without a suite: accept other rules than the baseline's."
)
@_reason
def promote(
    suite_options: SuiteOptions,
    reference: str,
    terminal: Terminal,
    target: str | None,
    cases: Path | None,
    sheet: str | None,
    replacing: str,
    accepting_pin: tuple[str, ...],
    accepting_rules: str | None,
    reason: str,
) -> None:
    """Make a run the baseline."""
    workspace, accepted = open_workspace(suite_options), list[Judgement]()
    info = RunDetails(workspace.stored, key := key_to_gate(workspace.stored, reference)).info()
    ran = CaseChoice(cases, sheet, version=info.cases_version if info else 0)
    baseline = approval.promote(
        workspace.stored,
        key,
        replacing=replacing,
        rules=rules_in_force(suite_options, workspace.suite, target=target, cases=ran)
        if workspace.suite
        else accepting_rules,
        accepting_pins=accepting_pin,
        by=system_user(),
        reason=reason,
        verify=partial(workspace.verify, reference),
        on_accept=accepted.append,
    )
    terminal.line(say("The baseline is now {key}.", key=baseline.key), colour="green")
    if lost := accepted[0].verdict.coverage.lost_cases:
        gone = say_n(
            "{n} case of the old baseline is no longer checked.",
            "{n} cases of the old baseline are no longer checked.",
            lost,
        )
        terminal.line(gone, colour="yellow")
    if failing := len(failing_cases(baseline)):
        terminal.line(known_failures_note(failing), colour="yellow", stderr=True)


@click.command()
@options.on_suite
@options.which_run(required=True)
@options.locale_option()
@click.option(
    "--disposition", type=click.Choice(get_args(Disposition)), required=True, help="What you decided."
)
@_reason
def register(
    suite_options: SuiteOptions, reference: str, terminal: Terminal, disposition: Disposition, reason: str
) -> None:
    """Record a decision about a run. It promotes nothing."""
    workspace = open_workspace(suite_options)
    decision = decide(
        workspace.stored, workspace.key_to_gate(reference), disposition, by=system_user(), reason=reason
    )
    terminal.line(say("Recorded for {key}: {disposition}.", key=decision.run.key, disposition=disposition))
