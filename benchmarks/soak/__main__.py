"""Prints the figures of docs/reference/reliability.md, or stops at the first fault and keeps its store."""

import random
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.soak.kills import kill_each
from benchmarks.soak.races import race_often
from benchmarks.soak.services import kill_services


@click.command()
@click.option("--kills", default=200, show_default=True)
@click.option("--races", default=100, show_default=True)
@click.option("--service-kills", default=100, show_default=True, help="Of the worker or the server.")
@click.option("--cases", default=200, show_default=True, help="In each run.")
@click.option("--seed", default=1, show_default=True)
def main(kills: int, races: int, service_kills: int, cases: int, seed: int) -> None:
    """Kill commands and services at random points, and race promotions."""
    work, chance = Path(tempfile.mkdtemp(prefix="digline-soak-")).resolve(), random.Random(seed)
    click.echo(f"Working in {work}", err=True)
    if kills:
        click.echo(
            "| Command | Kills | Left the old state | The new | Some files of each |\n|---|---|---|---|---|"
        )
        for command, left in kill_each(work, kills, cases, chance).items():
            click.echo(
                f"| `{command}` | {left.total()} | {left['old']} | {left['new']} | {left['between']} |"
            )
    if races:
        wins = race_often(work, races, cases, chance)
        click.echo(
            f"\n{races} races, each with one winner: the command {wins['command']}, the form {wins['form']}."
        )
    if service_kills:
        click.echo("\n| Killed | Kills | The request was then |\n|---|---|---|")
        for way, states in kill_services(work, service_kills, chance).items():
            then = ", ".join(f"{state} {n}" for state, n in states.most_common())
            click.echo(f"| {way} | {states.total()} | {then} |")
    shutil.rmtree(work)


main()
