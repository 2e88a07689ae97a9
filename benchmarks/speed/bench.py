"""What every row is measured with, and how its figures are written."""

import io
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchmarks.project import DIGLINE, Cost, Project
from benchmarks.serving import PASSWORD

PEER, EVALS = "digline==0.34.0", "pydantic-evals==2.82.0"
RELEASE = "04c30ea"
CHECKOUT = Path(__file__).parents[2]
ENVIRONMENTS = CHECKOUT / "build"
REPEATS = 5
_LEAST_MEGABYTES = 80  # a child's peak is never reported below that of this process, which it began as

Line = tuple[str, ...]


@dataclass
class Bench:
    work: Path
    suite: Path
    peer_folder: Path | None
    evals_folder: Path | None
    release_folder: Path | None

    def project(self, cases: int, program: Path = DIGLINE) -> Project:
        return replace(Project.create(self.work, cases, self.suite), program=program)

    def as_peer(self, project: Project) -> Project:
        return replace(project, program=self.peer)

    @property
    def both(self) -> tuple[Path, Path]:
        """This product, and the release. Each is measured on a store that it wrote itself."""
        return DIGLINE, self.release

    def history(self, runs: int, cases: int, program: Path = DIGLINE) -> Project:
        project = self.project(cases, program).with_baseline_and_worse_run().with_runs(runs)
        for role in ("reader", "house"):
            project.add_account(role, PASSWORD)
        return project

    @cached_property
    def release(self) -> Path:
        program = (self.release_folder or _install_release()) / "bin/digline"
        self.compile(program)
        return program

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
        project = self.project(50, program).with_baseline_and_worse_run()
        project.digline("compare", "--run", "latest", expect=1)
        project.digline("report", "--run", "latest", "--locale", "en", expect=1)


def typical(measure: Callable[[], Cost], times: int = REPEATS) -> Cost:
    return best([measure() for _ in range(times)])


def best(costs: Sequence[Cost]) -> Cost:
    """The least times, since a busy machine only adds to them, and the highest peak of memory."""
    return Cost(min(c.wall for c in costs), min(c.cpu for c in costs), max(c.megabytes for c in costs))


def seconds(value: float) -> str:
    return (
        f"{value * 1000:.{1 if value < 0.02 else 0}f} ms"
        if value < 1
        else f"{value:.2f} s"
        if value < 10
        else f"{value:.1f} s"
    )


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×"


def spent(cost: Cost) -> str:
    memory = f", {cost.megabytes:,.0f} MB" if cost.megabytes >= _LEAST_MEGABYTES else ""
    return f"{seconds(cost.cpu)}{memory}"


def beside_both(work: str, ours: Cost, release: Cost, peer: Cost | None = None) -> Line:
    """By CPU time."""
    others = ((spent(cost), times(cost.cpu / ours.cpu)) if cost else ("", "") for cost in (release, peer))
    return work, spent(ours), *(cell for other in others for cell in other)


def _python_for_peer() -> str:
    if sys.version_info >= (3, 12):
        return sys.executable
    for name in ("python3.14", "python3.13", "python3.12"):
        if (found := shutil.which(name)) and not subprocess.run(
            [found, "-V"], capture_output=True
        ).returncode:
            return found
    sys.exit(f"{PEER} needs Python 3.12 or later. Put one on PATH, or name its environment with --peer.")


def _install_release() -> Path:
    """From this repository's history, with the versions that it pinned."""
    if not (source := ENVIRONMENTS / f"source-{RELEASE}").exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(source, filter="data")
    return _install(f"digline=={RELEASE}", sys.executable, "-c", source / "constraints.txt", source)


def _install(requirement: str, python: str, *in_its_place: object) -> Path:
    folder = ENVIRONMENTS / requirement.replace("==", "-")
    if not (ready := folder / ".ready").exists():
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        # From inside that folder, where this checkout cannot be taken for the package of the same name.
        subprocess.run(
            [folder / "bin/python", "-m", "pip", "install", "-q", *(in_its_place or [requirement])],
            check=True,
            cwd=folder,
        )
        ready.touch()
    return folder
