"""From names to tokens, and back."""

import os
from pathlib import Path
from typing import BinaryIO

import click

from digline.cli import options
from digline.cli.terminal import Terminal, leave_to_the_exit
from digline.core.ceilings import DOCUMENT
from digline.core.document.codec import run_to_bytes
from digline.core.document.json_text import to_json
from digline.core.events import Projected
from digline.core.phrases import say
from digline.host.activity import at_terminal
from digline.host.privacy import resolver
from digline.host.privacy.projections import (
    BASELINE,
    close_baselines,
    facts_about,
    project_baseline,
    project_run,
)
from digline.host.suites.checkout import SuiteOptions, verify_flag
from digline.host.workspace import open_workspace
from digline.inputs.text_files import decode
from digline.report.pages.resolved_text import tally, unnamed
from digline.report.visible import visible
from digline.store.erasure.guards import consistent_read


@click.command()
@options.on_suite
@options.locale_option()
@click.option(
    "--run", "reference", metavar="KEY", default="baseline", help="baseline (the default), latest or a key."
)
@click.option("--out", type=options.FILE, help="Default: standard output.")
@click.option(
    "--facts", type=options.FILE, help="Also write the policy and the counts that the house's gate needs."
)
def project(
    suite_options: SuiteOptions, reference: str, terminal: Terminal, out: Path | None, facts: Path | None
) -> None:
    """Write the baseline, or a run, with a token for every name."""
    if out and facts and out.resolve() == facts.resolve():
        raise click.UsageError("--out and --facts name the same file.")
    workspace = open_workspace(suite_options)
    stored = workspace.stored
    with consistent_read(stored):
        projection = (
            project_baseline(stored)
            if reference == BASELINE
            else project_run(stored, workspace.run_to_gate(reference))
        )
    leave_to_the_exit(workspace, projection)
    verify_flag("--env", workspace.environment, projection.environment)
    at_terminal(suite_options.store).record(
        projection.tenant, Projected(suite=projection.suite, run=projection.key)
    )
    if facts:
        terminal.document(to_json(facts_about(workspace.stored, projection.key)).decode(), facts)
    terminal.document(run_to_bytes(projection), out)
    terminal.warn(close_baselines(suite_options.store))
    terminal.line(
        say("Projected {key}: it holds no name, reason or answer.", key=projection.key), stderr=True
    )
    left = say(
        "It still holds scores, counts, times, the tenant, suite, environment and commit, "
        "and digests of the rules, with which a guess at the rules or the groups can be confirmed."
    )
    terminal.line(left, stderr=True)


@click.command()
@click.argument("file", type=click.File("rb"), default="-")
@options.on_suite
@options.locale_option()
def resolve(file: BinaryIO, suite_options: SuiteOptions, terminal: Terminal) -> None:
    """Turn the tokens in a projection, a log or any text back into names."""
    stored = open_workspace(suite_options).stored
    data = file.read(DOCUMENT.most(os.environ) + 1)
    DOCUMENT.require(len(data), say("The file"), os.environ)
    resolution = resolver.resolve(stored, decode(data).text, at_terminal(suite_options.store))
    lines = resolution.written(lambda piece: terminal.words(unnamed(piece))).replace("\r\n", "\n").split("\n")
    terminal.document("\n".join("\t".join(map(visible, line.split("\t"))) for line in lines), None)
    for phrase in tally(resolution):
        terminal.line(phrase, stderr=True)
