"""Prints the tables of docs/reference/evidence.md.

python -m benchmarks.evidence real FOLDER | alarms | falls | fallbacks | speed
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import permutations, product
from pathlib import Path

import click
import numpy as np

from benchmarks.evidence.real import draws
from benchmarks.evidence.simulated import Change, Design, System
from digline.core import Run
from digline.core.gate.judgement import Judgement
from digline.core.policy import Overrides, Policy

SEED = 7

# Each design, and how many pairs of runs are drawn from it.
UNCHANGED = [
    (Design(10, 2), 2000),
    (Design(10, 2, graded=True), 2000),
    (Design(10, 2, 8), 1000),
    (Design(10, 2, 8, correlation=0.8), 1000),
    (Design(10, 2, 8, graded=True), 1000),
    (Design(10, 2, 8, skill=2.5), 400),
    (Design(10, 3, 8), 1000),
    (Design(10, 3, 8, skill=2.5), 400),
    (Design(10, 5), 2000),
    (Design(10, 5, 8), 1000),
    (Design(10, 20, 3, graded=True, correlation=0.8), 400),
    (Design(40, 3, skill=4), 1000),
    (Design(40, 5, 3, skill=4), 1000),
    (Design(100, 2, 8), 400),
    (Design(100, 5), 1000),
    (Design(100, 5, graded=True), 400),
    (Design(100, 5, 8, correlation=0.8), 400),
    (Design(100, 5, 8, graded=True), 200),
    (Design(100, 20), 400),
    (Design(1000, 2, 3, graded=True, correlation=0.8), 200),
    (Design(1000, 5, 3), 200),
    (Design(5000, 2), 200),
    (Design(5000, 5, graded=True), 100),
    (Design(5000, 20, 8, correlation=0.8), 40),
]
CHANGED = [
    (Design(10, 5), 200),
    (Design(40, 5), 200),
    (Design(40, 5, skill=4), 200),
    (Design(40, 20), 200),
    (Design(40, 5, graded=True), 200),
    (Design(200, 2), 100),
    (Design(200, 5), 100),
    (Design(200, 10, 8, correlation=0.8), 50),
    (Design(200, 5, 3, graded=True), 50),
    (Design(1000, 5), 50),
    (Design(5000, 10), 20),
]
TOO_FEW = [Design(2, 2), Design(2, 2, 3), Design(3, 2, 8)]
BESIDE_NOISE = [Design(10, 2, 3), Design(40, 5, 3), Design(200, 5, 8, graded=True)]
TIMED = [Design(10_000, 5, checks, graded) for checks in (1, 3, 8) for graded in (False, True)]

_DESIGN = ("Cases", "Samples", "Checks", "Scores")


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def real(folder: Path) -> None:
    """FOLDER holds cases.json and answers.json."""
    runs = draws(folder)
    approved = runs.pop("approved")
    _head("Against the approved system", "Pairs", "Rules red", "Evidence red")
    for name, pairs in {
        "unchanged": permutations(approved, 2),
        **{s: product(r, approved) for s, r in runs.items()},
    }.items():
        found = tally(pairs)
        _row(name, found["pairs"], found["rules"], found["evidence"])


@main.command()
def alarms() -> None:
    """How often each gate goes red on an unchanged system."""
    _head(*_DESIGN, "Pairs", "Rules red", "Evidence red", "Limit", "Says too few")
    for design, count in UNCHANGED:
        found = tally(simulate(design, "none", count))
        limit = 0.05 + 2 * (0.05 * 0.95 / count) ** 0.5
        shares = [f"{found[key] / count:.1%}" for key in ("rules", "evidence", "too_few")]
        _row(*_spelled(design), count, *shares[:2], f"{limit:.1%}", shares[2])


@main.command()
def falls() -> None:
    """How often each gate goes red on three kinds of fall: the rules, and then the evidence."""
    _head(*_DESIGN, "Pairs", "Broad", "One group", "One case")
    for design, count in CHANGED:
        found = [tally(simulate(design, change, count)) for change in ("broad", "group", "collapse")]
        _row(
            *_spelled(design),
            count,
            *(f"{f['rules'] / count:.0%} / {f['evidence'] / count:.0%}" for f in found),
        )


@main.command()
def fallbacks() -> None:
    """One case collapses: where samples are too few, and on a deterministic check beside noisy ones."""
    _head(*_DESIGN, "The check", "Pairs", "Rules red", "Evidence red", "Says too few")
    for design in (*TOO_FEW, *BESIDE_NOISE):
        deterministic = design in BESIDE_NOISE
        found = tally(simulate(design, "collapse", 100, deterministic=deterministic))
        kind = "deterministic" if deterministic else "noisy"
        _row(*_spelled(design), kind, *(found[key] for key in ("pairs", "rules", "evidence", "too_few")))


@main.command()
def speed() -> None:
    """The processor time that the evidence adds to a comparison, without importing numpy."""
    _head(*_DESIGN, "Seconds")
    for design in TIMED:
        system = System(design, np.random.default_rng(SEED))
        judgement = Judgement.of(system.run("broad"), system.run())
        started = time.process_time()
        judgement.under(Overrides(gate="evidence"))
        _row(*_spelled(design), f"{time.process_time() - started:.2f}")


def simulate(
    design: Design, change: Change, count: int, *, deterministic: bool = False
) -> Iterator[tuple[Run, Run]]:
    """Each pair is of a system of its own. An unchanged one is also taken the other way round."""
    random = np.random.default_rng([SEED, *(int(part * 10) for part in astuple(design))])
    for _ in range(count // 2 if change == "none" else count):
        system = System(design, random, deterministic=deterministic)
        run, baseline = system.run(change), system.run()
        yield run, baseline
        if change == "none":
            yield baseline, run


def tally(pairs: Iterable[tuple[Run, Run]]) -> Counter[str]:
    found: Counter[str] = Counter()
    for run, baseline in pairs:
        decision = Judgement.of(run, baseline, Policy("evidence"))
        found.update(
            pairs=1,
            rules=int(decision.verdict.rules_exit_code != 0),
            evidence=int(decision.verdict.exit_code != 0),
            too_few=int(decision.evidence.summary.too_few_checks > 0),
        )
    return found


def _spelled(design: Design) -> tuple[object, ...]:
    scores = "graded" if design.graded else "binary, reliable" if design.skill > 2 else "binary"
    checks = f"{design.checks}, correlated" if design.correlation else design.checks
    return f"{design.cases:,}", design.samples, checks, scores


def _head(*titles: str) -> None:
    _row(*titles)
    click.echo("|---" * len(titles) + "|")


def _row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
