"""What a push costs its author: the calls, and the wait for a verdict."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.project import DIGLINE, Project
from benchmarks.speed.bench import Bench, Line

CASES, LATENCY_MS, UNSTEADY = 200, 100, 0.15
_PUSHES = {"Nothing changed": 0, "Two cases broke": 0.01}


def push(bench: Bench) -> Iterator[Line]:
    ours, peer = (_approved(bench, program, samples) for program, samples in ((DIGLINE, 1), (bench.peer, 5)))
    for name, broken in _PUSHES.items():
        yield name, _verdict(ours.copy(), 1, broken), _verdict(peer.copy(), 5, broken)


def _approved(bench: Bench, program: Path, samples: int) -> Project:
    project = Project.create(bench.work, CASES)
    project = Project(project.folder, CASES, project.bytecode, program)
    project.digline("run", samples=samples, unsteady=UNSTEADY)
    # Another draw, or the record would repeat the run's answers.
    project.digline(
        "promote", "--run", "latest", "--replacing", "none", samples=samples, unsteady=UNSTEADY, draw=1
    )
    return project


def _verdict(project: Project, samples: int, broken: float) -> str:
    settings = {"samples": samples, "unsteady": UNSTEADY, "draw": 2, "break": broken}
    wall = project.digline("run", **settings, latency_ms=LATENCY_MS, count=1).wall
    code = project.start("compare", "--suite", "suite.py", "--run", "latest", settings=settings).wait()
    wall += project.digline("compare", "--run", "latest", expect=code, **settings).wall
    calls = (project.folder / "calls").stat().st_size
    return f"{calls:,} calls, {wall / 60:.2f} minutes, exit {code}"
