"""Prints the tables of docs/reference/performance.md."""

import os
import platform
import tempfile
from pathlib import Path

import click

from benchmarks.project import DIGLINE, WORKLOAD
from benchmarks.speed import commands, pages, push, request, scale, stored_cases
from benchmarks.speed.bench import RELEASE, Bench

TABLES = {
    ("From a push to a verdict", "This product", "The package on PyPI, five samples"): {"push": push.push},
    ("Work, 5,000 cases", "This product", RELEASE, "Faster by", "The package on PyPI", "Faster by"): {
        "version": commands.version,
        "run": commands.run,
        "gate": commands.gate,
    },
    ("Work, 5,000 cases", "Evidence", "Rules", "More by"): {"deciding": commands.deciding},
    ("Page", "This product", RELEASE, "Faster by"): {
        "case": pages.case_page,
        "meanwhile": pages.meanwhile,
        "overview": pages.overview,
        "readers": pages.readers,
    },
    ("A slow target", "This product", "pydantic-evals", "Faster by"): {"waiting": commands.waiting},
    ("Work", "At the first size", "At ten times that", "Growth"): {
        "more-cases": scale.more_cases,
        "more-runs": scale.more_runs,
        "backup": scale.backup,
        "more-stored": stored_cases.more_stored,
    },
    ("Work", "Median", "Slowest"): {"request": request.request},
}
_EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice([name for rows in TABLES.values() for name in rows]))
@click.option("--peer", type=_EXISTING, help="An environment with digline from PyPI. Default: one in build/.")
@click.option("--evals", type=_EXISTING, help="An environment with pydantic-evals. Default: one in build/.")
@click.option("--release", type=_EXISTING, help=f"An environment with {RELEASE}. Default: one in build/.")
@click.option("--suite", type=_EXISTING, default=WORKLOAD, help="Another suite with the workload's settings.")
def main(
    rows: tuple[str, ...], peer: Path | None, evals: Path | None, release: Path | None, suite: Path
) -> None:
    """Measure the rows that are named, or all of them."""
    click.echo(f"{platform.system()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory(prefix="digline-bench-") as work:
        bench = Bench(Path(work), suite, peer, evals, release)
        bench.compile(DIGLINE)
        for heading, measures in TABLES.items():
            if chosen := [measure for name, measure in measures.items() if name in rows or not rows]:
                click.echo(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
                for line in (line for measure in chosen for line in measure(bench)):
                    click.echo(f"| {' | '.join(line)} |")


main()
