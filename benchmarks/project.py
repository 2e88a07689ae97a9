"""A folder with a suite and its store, and commands run in it as a user would run them."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from digline.core.identity import key_of

DIGLINE = Path(sys.executable).parent / "digline"
WORKLOAD = Path(__file__).parent / "workload.py"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


@dataclass(frozen=True)
class Project:
    folder: Path
    cases: int
    bytecode: Path
    program: Path = DIGLINE

    @classmethod
    def create(cls, work: Path, cases: int, suite: Path = WORKLOAD) -> "Project":
        folder = Path(tempfile.mkdtemp(dir=work))
        shutil.copyfile(suite, folder / "suite.py")
        return cls(folder, cases, work / "bytecode")

    def copy(self) -> "Project":
        folder = Path(tempfile.mkdtemp(dir=self.folder.parent))
        return replace(self, folder=shutil.copytree(self.folder, folder, dirs_exist_ok=True))

    def remove(self) -> None:
        shutil.rmtree(self.folder)

    @property
    def keys(self) -> list[str]:
        """Oldest first."""
        return sorted(path.stem for path in self.run_file("any").parent.glob("[!.]*.json"))

    def run_file(self, key: str) -> Path:
        return self.folder / ".digline/bench/runs/bench" / f"{key}.json"

    def start(
        self, *arguments: object, settings: dict[str, object] | None = None, **options
    ) -> subprocess.Popen:
        """`settings` are the workload's."""
        given = {"cases": self.cases} | (settings or {})
        env = {
            name: value for name, value in os.environ.items() if not name.startswith(("BENCH_", "DIGLINE_"))
        }
        env |= {f"BENCH_{name.upper()}": str(value) for name, value in given.items()}
        env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.bytecode)}
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        return subprocess.Popen([self.program, *map(str, arguments)], cwd=self.folder, env=env, **options)

    def time(self, *arguments: object, expect: int = 0, **settings: object) -> Cost:
        """The cost of the whole process, which must exit with `expect`."""
        with tempfile.TemporaryFile("w+") as said:
            began = time.perf_counter()
            process = self.start(*arguments, settings=settings, stderr=said)
            cost = wait_for(process, began)
            if process.returncode != expect:
                said.seek(0)
                raise RuntimeError(f"{process.args} exited with {process.returncode}:\n{said.read()}")
        return cost

    def digline(self, command: str, *arguments: object, **options) -> Cost:
        return self.time(command, "--suite", "suite.py", *arguments, **options)

    def with_baseline_and_worse_run(self, gate: str = "rules", **settings: object) -> "Project":
        """The rules are the gate that every program has, and under which all make the same calls."""
        self.digline("run", **settings)
        if self.program == DIGLINE:  # the others default to the rules
            self.digline("policy", "--gate", gate)
        self.digline("promote", "--run", "latest", "--replacing", "none")
        self.digline("run", **settings, draw=1, **{"break": 0.02})
        return self

    def with_runs(self, total: int) -> "Project":
        """Filled up with copies of the newest run, one a day before the oldest."""
        if len(keys := self.keys) >= total:  # a child's peak starts from this process's own
            return self
        text = self.run_file(keys[-1]).read_text("utf-8")
        created_at = text.partition('"created_at": "')[2].partition('"')[0]
        for days in range(1, total - len(keys) + 1):
            moment = (datetime.fromisoformat(created_at) - timedelta(days)).isoformat()
            key = key_of(moment, keys[-1].rpartition("-")[2])
            self.run_file(key).write_text(text.replace(created_at, moment), "utf-8")
        return self

    def with_suites(self, total: int) -> "Project":
        """Filled up with copies of its runs and its baseline, under other names."""
        tenant = self.folder / ".digline/bench"
        for name in (f"bench-{n}" for n in range(1, total)):
            (tenant / "runs" / name).mkdir()
            places = {self.run_file(key): tenant / "runs" / name / f"{key}.json" for key in self.keys}
            for source, copy in (
                places | {tenant / "baselines/bench.json": tenant / f"baselines/{name}.json"}
            ).items():
                copy.write_bytes(
                    source.read_bytes().replace(b'"suite": "bench"', f'"suite": "{name}"'.encode())
                )
        return self

    @property
    def first_case(self) -> str:
        with self.run_file(self.keys[-1]).open(encoding="utf-8") as file:
            return next(line for line in file if '"case_id"' in line).split('"')[3]

    def launch(self, script: Path, *arguments: object, **options) -> subprocess.Popen:
        return replace(self, program=Path(sys.executable)).start(script, *arguments, **options)

    def add_account(self, role: str, password: str) -> None:
        arguments = ("user", "add", role, "--role", role, "--tenant", "bench", "--password-stdin")
        process = self.start(*arguments, stdin=subprocess.PIPE)
        process.communicate(password.encode())
        assert process.returncode == 0


def wait_for(process: subprocess.Popen, began: float) -> Cost:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak / 1e6)
