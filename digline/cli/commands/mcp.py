"""Serving a suite to a coding agent."""

from importlib.util import find_spec
from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.suites.checkout import SuiteOptions


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--cases", type=options.FILE, help="Replaces the cases of a TOML suite.")
@click.option("--projected", is_flag=True, help="Give tokens in place of every name.")
def mcp(suite_options: SuiteOptions, terminal: Terminal, cases: Path | None, projected: bool) -> None:
    """Serve the suite over MCP, on standard input and output. It cannot promote."""
    if find_spec("mcp") is None:
        raise Refusal(
            say("The MCP server needs a package that is not installed."),
            say("Install it with: {command}", command="pip install 'digline-dashboard[mcp]'"),
        )
    from digline.mcp.handlers import ServerOptions
    from digline.mcp.server import build_server

    build_server(ServerOptions(suite_options, cases, projected, terminal.locale)).run()
