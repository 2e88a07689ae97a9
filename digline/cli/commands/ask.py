"""The software house's side of a thread."""

from typing import get_args

import click
import msgspec

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.cli.thread_output import print_thread, subject_of
from digline.core.findings.finding import Kind
from digline.core.phrases import say
from digline.core.threads import require_message
from digline.host.house.client import OwnersServer
from digline.report.json_output import OUTPUT_VERSION
from digline.report.wording import thread_wording

_case = click.option("--case", "token", metavar="TOKEN", help="The case that it is about.")


@click.command()
@click.argument("text")
@options.at_the_owners
@options.which_run()
@_case
@click.option(
    "--finding", type=click.Choice(get_args(Kind)), metavar="KIND", help="Or the finding, by its kind."
)
@options.locale_option()
def ask(
    text: str,
    server: str,
    tenant: str,
    name: str,
    reference: str,
    token: str | None,
    finding: str | None,
    terminal: Terminal,
) -> None:
    """Ask the owner of the data about a run, a case or a finding. The API token is in DIGLINE_TOKEN."""
    owner = OwnersServer(server, tenant, name, terminal.locale)
    thread = owner.write(reference, token, require_message(text), finding)
    terminal.line(say("Sent. {subject}", subject=subject_of(thread)), colour="green")
    if reference == "latest":
        terminal.line(
            say("That is the newest run of the branch. For a pull request, give --run."), stderr=True
        )
    terminal.line(thread_wording.with_the_address(say("Read the replies"), "digline threads"), stderr=True)


@click.command()
@options.at_the_owners
@click.option("--run", "reference", metavar="KEY", help="Only those about this run, or its cases.")
@options.as_json
@options.locale_option()
def threads(
    server: str, tenant: str, name: str, reference: str | None, as_json: bool, terminal: Terminal
) -> None:
    """Print what the house has asked, and what the owner of the data has released."""
    found = OwnersServer(server, tenant, name, terminal.locale).threads(reference)
    if as_json:
        terminal.json({"output_version": OUTPUT_VERSION, "threads": msgspec.to_builtins(found)})
    elif not found:
        terminal.line(say("There is no thread yet."), stderr=True)
    for thread in () if as_json else found:
        print_thread(terminal, thread)
