"""The command line, timed as whole processes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.project import Cost, Project
from benchmarks.speed.bench import REPEATS, Bench, Line, middle, side_by_side, typical

CASES = 10_000
_EVALS_WORKLOAD = Path(__file__).parents[1] / "evals_workload.py"


def version(bench: Bench) -> Iterator[Line]:
    project = bench.project(1)
    theirs, ours = (typical(lambda p=p: p.time("--version"), 9) for p in (bench.as_peer(project), project))
    yield side_by_side("`--version`", theirs, ours)


def run(bench: Bench) -> Iterator[Line]:
    theirs = cost_of_run(bench.as_peer(bench.project(CASES)))
    yield side_by_side("`run`, 10,000 cases", theirs, typical(lambda: cost_of_run(bench.project(CASES))))


def gate(bench: Bench) -> Iterator[Line]:
    yield from _gate(bench, "10,000 cases", REPEATS)


def varied(bench: Bench) -> Iterator[Line]:
    yield from _gate(bench, "the same with varied costs", 1, vary=1)


def waiting(bench: Bench) -> Iterator[Line]:
    project = bench.project(200)
    evals = replace(project, program=bench.evals)
    evals.time(_EVALS_WORKLOAD, 1, 1, 1)
    for jobs in (20, 200):
        theirs = typical(lambda jobs=jobs: evals.time(_EVALS_WORKLOAD, 200, 100, jobs))
        ours = typical(lambda jobs=jobs: project.digline("run", "--jobs", jobs, latency_ms=100))
        yield side_by_side(f"200 cases of 100 ms, {jobs} at a time, beside pydantic-evals", theirs, ours)


def latest(bench: Bench) -> Iterator[Line]:
    project = bench.long_history
    theirs, ours = cost_of_compare(bench.as_peer(project)), typical(lambda: cost_of_compare(project))
    yield side_by_side("`compare --run latest`, 200 runs of 3 MB", theirs, ours)


def cost_of_run(project: Project) -> Cost:
    cost = project.digline("run")
    project.remove()
    return cost


def cost_of_compare(project: Project, reference: str = "latest") -> Cost:
    return project.digline("compare", "--run", reference, expect=1)


def _compare(project: Project) -> Cost:
    return cost_of_compare(project, project.keys[-1])


def _promote(project: Project) -> Cost:
    copy, (old, new) = project.copy(), project.keys
    cost = copy.digline("promote", "--run", new, "--replacing", old)
    copy.remove()
    return cost


def _report(project: Project) -> Cost:
    return project.digline(
        "report", "--run", project.keys[-1], "--locale", "en", "--out", "out.html", expect=1
    )


ON_TWO_RUNS = {"compare": _compare, "promote": _promote, "report": _report}


def _gate(bench: Bench, size: str, rounds: int, **settings: object) -> Iterator[Line]:
    project = bench.project(CASES).with_baseline_and_worse_run(**settings)
    for command, measure in ON_TWO_RUNS.items():
        # In turns, so that a busy minute falls on both.
        costs = [(measure(bench.as_peer(project)), measure(project)) for _ in range(rounds)]
        theirs, ours = (middle(side) for side in zip(*costs, strict=True))
        yield side_by_side(f"`{command}`, {size}", theirs, ours)
    project.remove()
