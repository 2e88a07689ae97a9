"""Serving a suite to a coding agent."""

from importlib.util import find_spec

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions


@click.command()
@options.on_suite
@options.locale_option()
@options.which_cases
@click.option("--projected", is_flag=True, help="Give tokens in place of every name.")
def mcp(suite_options: SuiteOptions, terminal: Terminal, cases: CaseChoice, projected: bool) -> None:
    """Serve the suite over MCP, on standard input and output. It cannot promote."""
    if find_spec("mcp") is None:
        raise Refusal(
            say("The MCP server needs a package that is not installed."),
            say("Install it with: {command}", command="pip install 'digline-dashboard[mcp]'"),
        )
    from digline.mcp.handlers import ServerOptions
    from digline.mcp.server import build_server

    build_server(ServerOptions(suite_options, cases, projected, terminal.locale)).run()
