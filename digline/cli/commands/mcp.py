"""Serving a suite to a coding agent."""

from importlib.util import find_spec
from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.host.workspace import Request


@click.command()
@options.on_suite
@options.speaking()
@click.option("--cases", type=options.FILE, help="Replaces the cases of a TOML suite.")
@click.option("--projected", is_flag=True, help="Give tokens in place of every name.")
def mcp(request: Request, terminal: Terminal, cases: Path | None, projected: bool) -> None:
    """Serve the suite over MCP, on standard input and output. It cannot promote."""
    if find_spec("mcp") is None:
        raise Refusal(
            say("The MCP server needs a package that is not installed."),
            say("Install it with: {command}", command="pip install 'digline-dashboard[mcp]'"),
        )
    from digline.mcp.answers import Served
    from digline.mcp.server import build_server

    build_server(Served(request, cases, projected, terminal.locale)).run()
