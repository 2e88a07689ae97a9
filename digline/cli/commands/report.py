"""The report, as a file."""

from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.wording import say
from digline.host.serving.reading import read_beside
from digline.host.workspace import Request, open_workspace
from digline.report.html import render_report
from digline.report.pages.sheet import Sheet


@click.command()
@options.on_suite
@options.which_run()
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
        reading = read_beside(workspace.stored, judgement)
        sheet = reading.sheet
        for fault in reading.faults:
            terminal.refusal(fault)
    terminal.document(render_report(sheet, terminal.locale), out)
    return judgement.headline.exit_code
