"""Commands that hold one run against another."""

from pathlib import Path

import click

from digline.cli import options
from digline.cli.gate_output import GateChoices, gate_options, gate_stored_run, print_verdict
from digline.cli.terminal import Terminal, leave_to_the_exit
from digline.core.comparison.diff import CheckDifference, diff
from digline.core.gate.facts import facts
from digline.core.gate.judgement import Judgement
from digline.core.phrases import Phrase, say
from digline.core.policy import Overrides
from digline.core.verdicts import Verdict
from digline.host.runs.findings import with_findings
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import open_workspace
from digline.report.json_output import diff_json, explain_json
from digline.report.wording.check_wording import result
from digline.report.wording.explanation import explain as explain_fact
from digline.report.wording.finding_wording import in_one_line
from digline.report.wording.verdict_wording import diff_sentence
from digline.store.runs.documents import is_trial

_judging = options.stacked(options.on_suite, options.which_run())


@click.command()
@_judging
@gate_options
def compare(suite_options: SuiteOptions, reference: str, terminal: Terminal, choices: GateChoices) -> int:
    """Compare a run with the baseline. This is the gate."""
    return gate_stored_run(open_workspace(suite_options), reference, suite_options.root, choices, terminal)


@click.command()
@_judging
@options.locale_option()
@options.overriding
@options.as_json
def explain(
    suite_options: SuiteOptions, reference: str, overrides: Overrides, terminal: Terminal, as_json: bool
) -> int:
    """State every fact about a run, against the baseline if there is one."""
    workspace = open_workspace(suite_options)
    judgement = with_findings(workspace.stored, workspace.judge(reference, overrides))
    judgement = judgement.with_setup_withheld(workspace.disclosure)
    if as_json:
        note = _note(reference, judgement)
        terminal.json(explain_json(judgement, note=terminal.words(note) if note else ""))
    else:
        print_verdict(terminal, judgement.verdict)
        terminal.line()
        for finding in judgement.findings:
            terminal.line(in_one_line(finding), bold=True)
        for fact in facts(judgement, for_people=True):
            terminal.line(explain_fact(fact))
    return judgement.verdict.exit_code


def _note(reference: str, judgement: Judgement) -> Phrase | None:
    key = judgement.run.key
    return None if reference == key else say("{reference} is {key}.", reference=reference, key=key)


@click.command()
@options.on_suite
@options.which_run()
@options.locale_option(must_choose=True)
@options.overriding
@click.option("--out", type=options.FILE, help="Default: standard output.")
@click.option("--redacted", is_flag=True, help="Leave out reasons and files. Case ids stay.")
def report(
    suite_options: SuiteOptions,
    reference: str,
    overrides: Overrides,
    terminal: Terminal,
    out: Path | None,
    redacted: bool,
) -> int:
    """Write the report as one HTML file."""
    from digline.host.requests.standing import named_standing, standing_of
    from digline.host.runs.reports import named_report
    from digline.report.html import render_report
    from digline.report.pages.build_report import report_of

    workspace = open_workspace(suite_options)
    stored, judgement = workspace.stored, workspace.judge_to_report(reference, overrides)
    if redacted:
        hidden = with_findings(stored, judgement).redacted(workspace.disclosure)
        shown = report_of(hidden, is_trial=is_trial(stored, judgement.run.key))
        standing = standing_of(stored, shown)
        terminal.line(
            say("A redacted report still names its cases. For no names, use: digline project"), stderr=True
        )
    else:
        shown = named_report(stored, judgement)
        standing = named_standing(
            stored, shown, lambda key: named_report(stored, workspace.judge(key, overrides))
        )
    leave_to_the_exit(workspace, judgement, shown)
    terminal.document(render_report(shown, terminal.locale, standing), out)
    return standing.exit_code(judgement.verdict.exit_code)


@click.command("diff")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.on_suite
@options.locale_option()
@options.json_detail("counts")
def diff_command(
    suite_options: SuiteOptions, first: str, second: str, terminal: Terminal, detail: str | None
) -> None:
    """Set two runs side by side. There is no verdict."""
    workspace = open_workspace(suite_options)
    left, right = workspace.find_run(first), workspace.find_run(second)
    difference = diff(left, right)
    sentence = diff_sentence(difference)
    document = diff_json(difference, left, right, sentence=terminal.words(sentence), full=detail == "full")
    if detail:
        terminal.json(document)
        return
    terminal.line(sentence, bold=True)
    if document["systems_differ"]:
        terminal.line(say("The two runs differ in their model or its settings."))
    if document["artifacts_differ"]:
        terminal.line(say("The two runs differ in their instructions or files."))
    terminal.line(f"A  {left.key}")
    terminal.line(f"B  {right.key}")
    if differing := [check for check in difference.checks if check.outcome != "same"]:
        terminal.heading(say("What differs"))
    for check in differing:
        terminal.line(_row(check), indent=2)


def _row(check: CheckDifference) -> Phrase:
    what = say("A {left}, B {right}", left=_score(check.left), right=_score(check.right))
    if check.intervals_overlap:
        what = say("{what}; {more}", what=what, more=say("the ranges of their attempts overlap"))
    return say(
        "{subject}: {what}.", subject=", ".join(filter(None, (check.case_id, check.assertion))), what=what
    )


def _score(verdict: Verdict | None) -> float | Phrase:
    return result(verdict) if verdict is None or verdict.score.score is None else verdict.score.score
