"""Commands for a person's decision about a run."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.progress import progress_bar
from digline.cli.terminal import Terminal
from digline.core.answers import short_of_record
from digline.core.comparison.coverage import failing_cases
from digline.core.events import Disposition
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import EXIT_OK, EXIT_UNJUDGED
from digline.core.phrases import say, say_n
from digline.core.refusals import Refusal
from digline.host.activity import system_user
from digline.host.baselines import approval
from digline.host.baselines.decisions import decide
from digline.host.runs.lookup import key_to_gate, require_baseline
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions, open_checkout, rules_in_force
from digline.host.workspace import open_workspace
from digline.report.wording.verdict_wording import known_failures_note
from digline.store.baselines.policies import read_policies
from digline.store.runs.details import RunDetails

_jobs = click.option("--jobs", type=click.IntRange(1, 1024), help="Calls at a time, as for run.")
_reason = click.option("--reason", default="", help="Why. It is kept in the store, and never projected.")
_WHOLE = say("The baseline has its record: five answers for each case. Only a new approval replaces it.")
_THIN = say(
    "The baseline's record is not whole, so the rate of false alarms does not hold yet. "
    "A worker completes it by itself. Without one, use: digline measure"
)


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
@click.option("--no-measure", is_flag=True, help="Do not ask for the baseline's record now.")
@_jobs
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
    no_measure: bool,
    jobs: int | None,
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
    if read_policies(workspace.stored).present.gate == "rules" or not short_of_record(baseline.results):
        return
    if no_measure or workspace.suite is None:
        terminal.line(_THIN, colour="yellow", stderr=True)
        return
    try:
        _measure(suite_options, terminal, target, ran, jobs)
    except Refusal as refusal:  # the approval stands
        terminal.refusal(refusal)
        terminal.line(_THIN, colour="yellow", stderr=True)


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--target", metavar="PATH[:ATTR]", help="The target that ran, if it was not the suite's.")
@click.option("--cases", type=options.FILE, help="The cases that ran, if they were not the suite's.")
@options.sheet
@_jobs
def measure(
    suite_options: SuiteOptions,
    terminal: Terminal,
    target: str | None,
    cases: Path | None,
    sheet: str | None,
    jobs: int | None,
) -> int:
    """Make or finish the baseline's record: five answers for each case from the approved system."""
    stored = open_workspace(suite_options).stored
    if not short_of_record((baseline := require_baseline(stored)).results):
        terminal.line(_WHOLE, colour="green")
        return EXIT_OK
    info = RunDetails(stored, baseline.key).info()
    ran = CaseChoice(cases, sheet, version=info.cases_version if info else 0)
    return EXIT_OK if _measure(suite_options, terminal, target, ran, jobs) else EXIT_UNJUDGED


def _measure(
    named: SuiteOptions, terminal: Terminal, target: str | None, cases: CaseChoice, jobs: int | None
) -> bool:
    """Returns whether the record is whole."""
    from digline.host.runs.asking_again import make_record

    checkout = open_checkout(named, target=target, cases=cases)
    with ExitStack() as stack:
        advances: list[Callable[[int, int], None]] = []

        def announce(calls: int) -> None:
            plan = say_n(
                "Its record takes {n} more call to the target.",
                "Its record takes {n} more calls to the target.",
                calls,
            )
            terminal.line(plan, stderr=True)
            stack.enter_context(redirect_stdout(sys.stderr))
            advances.append(stack.enter_context(progress_bar(terminal, calls)))

        measured = make_record(checkout, jobs=jobs, on_plan=announce, on_progress=lambda n: advances[0](n, 0))
    is_whole = not short_of_record(measured.results)
    terminal.line(_WHOLE if is_whole else _THIN, colour="green" if is_whole else "yellow", stderr=True)
    return is_whole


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
