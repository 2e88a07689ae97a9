"""Two runs side by side."""

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.comparison.diff import CheckDifference, diff
from digline.core.verdicts import Verdict
from digline.core.wording import Phrase, say
from digline.host.workspace import Request, open_workspace
from digline.report.wire import diff_json
from digline.report.wording.check_wording import result
from digline.report.wording.diff_wording import diff_sentence


@click.command("diff")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.on_suite
@options.speaking()
@options.json_detail("counts")
def diff_command(request: Request, first: str, second: str, terminal: Terminal, detail: str | None) -> None:
    """Set two runs side by side. There is no verdict."""
    workspace = open_workspace(request)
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
