"""Kill a command at a random point. The store must open, and hold the old state or the new."""

import io
import random
import subprocess
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from benchmarks.project import Project
from digline.cli.entry import invoke
from digline.core import Run, run_from_json
from digline.core.document.codec import schema_version_of
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.runs.journal_area import unfinished_keys

COMMANDS = ("run", "promote", "project", "erase", "prune", "migrate")
_DOOMED = Path(__file__).parent / "doomed.py"
_ERASED = "case-000001"

State = dict[str, tuple[int, Run]]


def lived_in(work: Path, cases: int) -> Project:
    """Six runs of which the oldest have an older schema, a baseline, and a name table."""
    project = Project.create(work, cases).with_baseline_and_worse_run().with_runs(6)
    for path in map(project.run_file, project.keys[:3]):
        path.write_bytes(path.read_bytes().replace(b'"schema_version": 21', b'"schema_version": 20'))
    _require_exit(project, 0, "project")
    return project


class Trial:
    """One command, rehearsed once to learn its steps and what it leaves."""

    def __init__(self, project: Project, command: str) -> None:
        self._project, self._command, self._keys = project, command, project.keys
        self._arguments = {
            "promote": ("--run", self._keys[-1], "--replacing", self._keys[-2]),
            "project": ("--run", "latest", "--out", "projection.json"),
            "erase": ("--case", _ERASED, "--yes"),
            "prune": ("--keep-days", "2", "--answers-days", "0"),
        }.get(command, ())
        rehearsal = self._fresh()
        self._old = self._state(rehearsal)
        code, printed = self._doom(rehearsal, -1, 0)
        assert code == 0, f"{command} exited with {code}"
        self._gaps = [b - a for a, b in pairwise(map(float, printed.splitlines()[-1].split()))]
        self._new = self._state(rehearsal)
        assert self._new != self._old
        rehearsal.remove()

    def kill(self, chance: random.Random) -> str:
        """Returns what the kill left: `old`, `new`, or `between` where a command goes file by file."""
        while True:
            project, step = self._fresh(), chance.randrange(len(self._gaps))
            seconds = chance.choice([0, chance.uniform(0, self._gaps[step])])
            if self._doom(project, step, seconds)[0] < 0:
                break
            project.remove()  # it finished first
        try:
            left = self._examine(project)
        except AssertionError as fault:
            raise AssertionError(
                f"{self._command}, killed {seconds:.6f} s into step {step}: {fault}"
            ) from fault
        project.remove()
        return left

    def _examine(self, project: Project) -> str:
        assert "Damaged" not in _require_exit(project, 0, "list"), "a document is damaged"
        found = self._state(project)
        left = "old" if found == self._old else "new" if found == self._new else "between"
        if left == "between":
            assert self._command in ("prune", "migrate"), "the store holds neither state"
            assert all(found.get(name) in (old, self._new.get(name)) for name, old in self._old.items())
        if unfinished_keys(StoredSuite(project.folder, "bench", "bench")):
            _require_exit(project, 64, "compare")
            project.digline("run", "--resume")
        elif left != "new" and self._command == "run":
            project.digline("run")
        elif left != "new" or self._command == "project":
            self._repeat(project)
        assert self._state(project) == self._new, "a second attempt did not finish the work"
        if self._command == "erase":
            files = [path for path in (project.folder / ".digline").rglob("*") if path.is_file()]
            assert not [path for path in files if _ERASED.encode() in path.read_bytes()], "the id is left"
        assert ActivityLog(project.folder, "bench").check_chain().broken_at is None, (
            "the activity log is broken"
        )
        return left

    def _repeat(self, project: Project) -> None:
        out = project.folder / "projection.json"
        handed_over = out.read_bytes() if out.exists() else None
        arguments = [str(out) if argument == out.name else argument for argument in self._arguments]
        _require_exit(project, 0, self._command, *arguments)
        assert handed_over is None or handed_over == out.read_bytes(), "tokens were handed over, and lost"

    def _fresh(self) -> Project:
        project = self._project.copy()
        if self._command == "project":  # so that it has a table to make, and names to put in it
            for path in project.folder.glob(".digline/bench/name-table*/bench.*"):
                path.unlink()
        return project

    def _doom(self, project: Project, step: int, seconds: float) -> tuple[int, str]:
        process = project.launch(
            _DOOMED, step, seconds, self._command, *self._arguments, stdout=subprocess.PIPE
        )
        printed = process.communicate()[0].decode()
        return process.returncode, printed

    def _state(self, project: Project) -> State:
        """Every document, without what differs each time: moments, and new tokens."""
        paths = {
            key if key in self._keys else f"run {n}": project.run_file(key)
            for n, key in enumerate(project.keys)
        }
        paths["baseline"] = project.folder / ".digline/bench/baselines/bench.json"
        paths["projection"] = project.folder / "projection.json"
        state = {}
        for name, data in ((name, path.read_bytes()) for name, path in paths.items() if path.exists()):
            run = replace(
                run_from_json(data), created_at="2026-01-01T00:00:00Z", promoted_at="", resumed_at=()
            )
            if run.projected:
                run = Run(run.tenant, run.environment, run.suite, run.config_hash, run.created_at)
            state[name] = schema_version_of(data), replace(run, usage=None)
        return state


def kill_each(work: Path, total: int, cases: int, chance: random.Random) -> dict[str, Counter[str]]:
    project, found = lived_in(work, cases), {}
    for place, command in enumerate(COMMANDS):
        trial = Trial(project, command)
        found[command] = Counter(trial.kill(chance) for _ in range(place, total, len(COMMANDS)))
    return found


def _require_exit(project: Project, expected: int, *arguments: str) -> str:
    place = ["--store", str(project.folder), "--tenant", "bench", "--name", "bench"]
    said = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with redirect_stdout(said), redirect_stderr(said):
        code = invoke([*arguments, *place])
    said.seek(0)
    text = said.read()
    assert code == expected, f"{arguments[0]} exited with {code}: {text}"
    return text
