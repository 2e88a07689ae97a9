"""Prints the figures of docs/reliability.md, or stops at the first fault and keeps its store."""

import random
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.soak.kills import kill_each
from benchmarks.soak.races import race_often


@click.command()
@click.option("--kills", default=200, show_default=True)
@click.option("--races", default=100, show_default=True)
@click.option("--cases", default=200, show_default=True, help="In each run.")
@click.option("--seed", default=1, show_default=True)
def main(kills: int, races: int, cases: int, seed: int) -> None:
    """Kill commands at random points, and race promotions."""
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
    shutil.rmtree(work)


main()
