"""Starting a suite: a first file, and the JSON Schemas for an editor or a pipeline."""

import json
from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.host.suites.starter import write_starter


@click.command()
@click.argument("folder", type=options.FOLDER, default=".")
@options.locale_option()
def init(folder: Path, terminal: Terminal) -> None:
    """Write a small suite that runs at once."""
    path = write_starter(folder)
    terminal.line(say("Wrote {path}.", path=str(path)))
    terminal.line(say("Run it with: digline run"))


@click.command()
@click.argument("kind", metavar="suite|cases", type=click.Choice(["suite", "cases"]))
def schema(kind: str) -> None:
    """Print the JSON Schema of suite.toml, or of a JSON file of cases."""
    from digline.host.suites.schemas import cases_schema, suite_schema

    click.echo(json.dumps(suite_schema() if kind == "suite" else cases_schema(), indent=2))
