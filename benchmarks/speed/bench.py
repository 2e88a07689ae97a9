"""What every row is measured with, and how its figures are written."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.project import Cost, Project
from benchmarks.serving import PASSWORD

PEER, EVALS = "digline==0.34.0", "pydantic-evals==2.82.0"
ENVIRONMENTS = Path(__file__).parents[2] / "build"
REPEATS = 3
_LEAST_MEGABYTES = 70  # a child's peak is never reported below that of this process, which it began as

Line = tuple[str, ...]


@dataclass
class Bench:
    work: Path
    suite: Path
    peer_folder: Path | None
    evals_folder: Path | None

    def project(self, cases: int) -> Project:
        return Project.create(self.work, cases, self.suite)

    def as_peer(self, project: Project) -> Project:
        return replace(project, program=self.peer)

    def history(self, runs: int, cases: int) -> Project:
        project = self.project(cases).with_baseline_and_worse_run().with_runs(runs)
        for role in ("reader", "house"):
            project.add_account(role, PASSWORD)
        return project

    @cached_property
    def long_history(self) -> Project:
        return self.history(200, 1000)

    @cached_property
    def peer(self) -> Path:
        program = (self.peer_folder or _install(PEER, _python_for_peer())) / "bin/digline"
        self.compile(program)
        return program

    @cached_property
    def evals(self) -> Path:
        return (self.evals_folder or _install(EVALS, sys.executable)) / "bin/python"

    def compile(self, program: Path) -> None:
        """Use each command once, so that none is timed while it writes its bytecode."""
        project = replace(self.project(50), program=program).with_baseline_and_worse_run()
        project.digline("compare", "--run", "latest", expect=1)
        project.digline("report", "--run", "latest", "--locale", "en", expect=1)


def typical(measure: Callable[[], Cost], times: int = REPEATS) -> Cost:
    return middle([measure() for _ in range(times)])


def middle(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak of memory."""
    return Cost(median(c.wall for c in costs), median(c.cpu for c in costs), max(c.megabytes for c in costs))


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×"


def spent(cost: Cost) -> str:
    memory = f", {cost.megabytes:,.0f} MB" if cost.megabytes >= _LEAST_MEGABYTES else ""
    return f"{seconds(cost.cpu)} CPU, {seconds(cost.wall)} wall{memory}"


def side_by_side(work: str, theirs: Cost, ours: Cost) -> Line:
    return (
        work,
        spent(theirs),
        spent(ours),
        f"{times(theirs.cpu / ours.cpu)} CPU, {times(theirs.wall / ours.wall)} wall",
    )


def _python_for_peer() -> str:
    if sys.version_info >= (3, 12):
        return sys.executable
    for name in ("python3.14", "python3.13", "python3.12"):
        if (found := shutil.which(name)) and not subprocess.run(
            [found, "-V"], capture_output=True
        ).returncode:
            return found
    sys.exit(f"{PEER} needs Python 3.12 or later. Put one on PATH, or name its environment with --peer.")


def _install(requirement: str, python: str) -> Path:
    folder = ENVIRONMENTS / requirement.replace("==", "-")
    if not (ready := folder / ".ready").exists():
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        # From inside that folder, where this checkout cannot be taken for the package of the same name.
        subprocess.run(
            [folder / "bin/python", "-m", "pip", "install", "-q", requirement], check=True, cwd=folder
        )
        ready.touch()
    return folder
