"""The command line, timed as whole processes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.project import Cost, Project
from benchmarks.speed.bench import (
    REPEATS,
    Bench,
    Line,
    beside_both,
    best,
    seconds,
    spent,
    times,
    typical,
)

CASES = 5_000
_EVALS_WORKLOAD = Path(__file__).parents[1] / "evals_workload.py"


def version(bench: Bench) -> Iterator[Line]:
    projects = (bench.project(1, program) for program in (*bench.both, bench.peer))
    yield beside_both("`--version`", *(typical(lambda p=p: p.time("--version"), 9) for p in projects))


def run(bench: Bench) -> Iterator[Line]:
    programs = (*bench.both, bench.peer)
    yield beside_both(
        "`run`", *_in_turns(lambda program: cost_of_run(bench.project(CASES, program)), programs)
    )


def gate(bench: Bench) -> Iterator[Line]:
    projects = [bench.project(CASES, program).with_baseline_and_worse_run() for program in bench.both]
    for command, measure in ON_TWO_RUNS.items():
        yield beside_both(f"`{command}`", *_in_turns(measure, [*projects, bench.as_peer(projects[1])]))
    for project in projects:
        project.digline("project", "--out", "baseline.json")
    for work, measure in {
        "`project`": _project,
        "The house's `gate`": _gate,
        "`erase`, one case": _erase,
    }.items():
        yield beside_both(work, *_in_turns(measure, projects))
    for project in projects:
        project.remove()


def deciding(bench: Bench) -> Iterator[Line]:
    """The same store under each gate. The run is of the approved application, with other answers."""
    project = bench.project(CASES).with_baseline_and_worse_run("evidence")
    (by_rules := project.copy()).digline("policy", "--gate", "rules")
    for work, measure in {
        "`compare`, 2% worse": _compare,
        "`run`, unchanged": lambda each: each.digline("run", draw=2),
    }.items():
        ours, rules = _in_turns(measure, (project, by_rules))
        yield work, spent(ours), spent(rules), f"{ours.cpu / rules.cpu - 1:.0%}"
    project.remove()
    by_rules.remove()


def waiting(bench: Bench) -> Iterator[Line]:
    project = bench.project(200)
    evals = replace(project, program=bench.evals)
    evals.time(_EVALS_WORKLOAD, 1, 1, 1)
    for jobs in (20, 200):
        theirs = typical(lambda jobs=jobs: evals.time(_EVALS_WORKLOAD, 200, 100, jobs)).wall
        ours = typical(
            lambda jobs=jobs: project.digline("run", "--jobs", jobs, latency_ms=100, samples=1)
        ).wall
        yield f"200 cases of 100 ms, {jobs} at a time", seconds(ours), seconds(theirs), times(theirs / ours)


def _in_turns(measure: Callable, subjects: Sequence) -> list[Cost]:
    """So that a busy minute falls on all."""
    rounds = [[measure(subject) for subject in subjects] for _ in range(REPEATS)]
    return [best(costs) for costs in zip(*rounds, strict=True)]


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


ON_TWO_RUNS = {"compare": _compare, "report": _report, "promote": _promote}


def _project(project: Project) -> Cost:
    return project.digline("project", "--run", project.keys[-1], "--out", "run.json")


def _gate(project: Project) -> Cost:
    return project.time("gate", "run.json", "--baseline", "baseline.json", "--gate", "rules", expect=1)


def _erase(project: Project) -> Cost:
    cost = (copy := project.copy()).digline("erase", "--case", project.first_case, "--yes")
    copy.remove()
    return cost
