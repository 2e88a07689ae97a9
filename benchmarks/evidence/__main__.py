"""Prints the rates of docs/reference/evidence.md, and exits 1 if one misses its figure."""

import gc
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import click

from benchmarks.evidence import applications
from benchmarks.evidence.pairs import Outcome, Variant, plain_pair, whole_pair

SIZES = (40, 200, 1000)
UNCHANGED, MOST_NOT_GREEN, MOST_CALLS = "Unchanged", 0.02, {40: 1.4, 200: 1.4, 1000: 1.3}
CHANGES = {
    UNCHANGED: applications.unchanged,
    "One steady case collapses": applications.one_collapses,
    "A group of 20 halves": applications.a_group_halves,
    "All fall by 10%": applications.all_fall(0.1),
    "All fall by 3%": applications.all_fall(0.03),
}
# The least share of red runs at each size, by change and model.
LEAST_RED = {
    ("One steady case collapses", "steady"): (0.95, 0.95, 0.95),
    ("One steady case collapses", "real"): (0.95, 0.95, 0.95),
    ("A group of 20 halves", "steady"): (0.95, 0.95, 0.95),
    ("A group of 20 halves", "real"): (0.8, 0.7, 0.65),
    ("All fall by 10%", "steady"): (None, 0.95, 0.95),
    ("All fall by 10%", "real"): (None, 0.7, 0.95),
    ("All fall by 3%", "steady"): (None, None, 0.9),
}
VARIANTS = {
    "eight checks": (40, Variant(checks=8)),
    "graded scores": (40, Variant(graded=True)),
    "three declared samples": (40, Variant(samples=3)),
    "ten cases": (10, Variant()),
    "1% of calls failing": (40, Variant(failing=0.01)),
}
_FOLDER = click.Path(exists=True, path_type=Path)


class Row(NamedTuple):
    """`source` has a real model's rates. With `system`, the change is to that system of that file."""

    model: str
    size: int
    change: str
    least_red: float | None = None
    source: Path | None = None
    variant: Variant | None = None
    system: str = ""


def rows(real: Path | None, routing: Path | None) -> Iterator[Row]:
    for model, source in {"steady": None, **({"real": real} if real else {})}.items():
        for place, size in enumerate(SIZES):
            yield Row(model, size, UNCHANGED, source=source)
            for (change, of), least in LEAST_RED.items():
                if of == model and least[place]:
                    yield Row(model, size, change, least[place], source)
    yield from (Row(f"steady, {name}", size, UNCHANGED, variant=v) for name, (size, v) in VARIANTS.items())
    for system in applications.routing(routing) if routing else ():
        is_same = system == "approved"
        yield Row(
            "routing",
            1000,
            UNCHANGED if is_same else system,
            None if is_same else 0.99,
            routing,
            None,
            system,
        )


def play(row: Row, seeds: range) -> list[Outcome]:
    gc.disable()  # runs have no cycles
    systems = applications.routing(row.source) if row.system else {}
    model = applications.recorded(row.source) if row.model == "real" else applications.steady
    outcomes = []
    for seed in seeds:
        dice = Random(f"{row.model} {row.size} {row.change} {seed}")
        before = systems["approved"] if systems else model(dice, row.size)
        after = systems[row.system] if systems else CHANGES[row.change](dice, before)
        outcomes.append(
            whole_pair(dice, before, after, row.variant) if row.variant else plain_pair(dice, before, after)
        )
        gc.collect(0)
    return outcomes


@click.command()
@click.argument("words", nargs=-1)
@click.option("--real", type=_FOLDER, help="A folder with a real model's answers.json and cases.json.")
@click.option("--routing", type=_FOLDER, help="A real model's chances for each system, as routing.jsonl.")
@click.option("--pairs", default=1000, help="For each rate of false alarms.")
@click.option("--falls", default=200, help="Pairs for each kind of fall.")
def main(words: tuple[str, ...], real: Path | None, routing: Path | None, pairs: int, falls: int) -> None:
    """Measure the rows that have all of these words, or every row."""
    click.echo("| Model | Cases | Change | Pairs | Red | Undecided | Calls a case | |\n" + "|---" * 8 + "|")
    missed, workers = 0, os.cpu_count() or 1
    with ProcessPoolExecutor(workers) as pool:
        for row in rows(real, routing):
            if not set(words) <= set(f"{row.model} {row.size} {row.change}".split()):
                continue
            count = pairs if row.change == UNCHANGED else falls
            parts = pool.map(play, [row] * workers, [range(n, count, workers) for n in range(workers)])
            outcomes = [each for part in parts for each in part]
            red, undecided = (fmean(each.exit_code == code for each in outcomes) for code in (1, 2))
            calls = fmean(each.calls for each in outcomes)
            is_cheap = row.variant or row.system or calls <= MOST_CALLS[row.size]
            is_met = red >= row.least_red if row.least_red else red + undecided <= MOST_NOT_GREEN and is_cheap
            missed += not is_met
            cells = (
                row.model,
                f"{row.size:,}",
                row.change,
                f"{count:,}",
                f"{red:.1%}",
                f"{undecided:.1%}",
                f"{calls:.2f}",
            )
            click.echo(f"| {' | '.join(cells)} | {'' if is_met else 'missed'} |")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
