"""The worker's configuration. It is the owner's, and nothing in the house's repository can change it."""

import os
import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import invalid, require_segment, require_text
from digline.inputs.declarations import as_table, build, located, require_known
from digline.inputs.toml_file import read_toml
from digline.sandbox.limits import Limits
from digline.sandbox.relays import Service, service_named
from digline.store.requests.worker_state import Served

_LARGEST_FILE = MEGABYTE
_MOST = 1_000_000
# The worker sets these itself.
_RESERVED = ("PATH", "HOME", "TMPDIR", "VIRTUAL_ENV", "DIGLINE_COMMIT")


@dataclass(frozen=True, slots=True)
class Job:
    """One `[[suite]]`. Its commands are for `sh`."""

    tenant: str
    name: str
    environment: str
    repository: str
    branch: str
    file: str
    cases: str
    sheet: str | None = None
    setup: str | None = None
    setup_services: list[str] = field(default_factory=list)
    setup_key: list[str] = field(default_factory=list)
    setups_mb: int = 8192
    submodules: list[str] = field(default_factory=list)
    deploy: str | None = None
    start: str | None = None
    ready: str | None = None
    ready_seconds: float = 120
    services: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list)
    jobs: int | None = None
    minutes: float = 30
    memory_mb: int = 4096
    disk_mb: int = 4096
    log_mb: int = 10
    processes: int = 512
    every_hours: float | None = None
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"

    def __post_init__(self) -> None:
        for each in fields(self):
            _require_usable(each.name, getattr(self, each.name))
        require_segment("tenant", self.tenant)
        require_segment("name", self.name)
        if (file := PurePosixPath(self.file)).is_absolute() or ".." in file.parts:
            raise invalid("file", self.file, say("Give the suite's path within the repository."))
        if self.ready and not re.fullmatch(r"https?://[^/\s]+\S*", self.ready):
            raise invalid("ready", self.ready, say("Give an address, as in http://127.0.0.1:8000/health."))
        if self.start and self.deploy:
            raise Refusal(say("Give start or deploy, and not both."))
        self.reachable(in_setup=True), self.reachable(in_setup=False)
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name in _RESERVED:
                fix = say("List only the names of variables, other than {names}.", names=list(_RESERVED))
                raise invalid("env", re.sub("(?s)=.*", "=…", name), fix)

    @property
    def confined(self) -> bool:
        return self.sandbox != "none"

    @property
    def limits(self) -> Limits:
        sizes = (self.memory_mb, self.disk_mb, self.log_mb)
        memory, disk, log = (size * MEGABYTE for size in sizes)
        return Limits(memory, disk, log, self.processes)

    @property
    def served(self) -> Served:
        file = "" if self.cases == "stored" else self.cases
        return Served(1, self.branch, self.confined, file, self.sheet, tuple(self.services), self.every_hours)

    def reachable(self, *, in_setup: bool) -> list[Service]:
        key, listed = ("setup_services", self.setup_services) if in_setup else ("services", self.services)
        return list(dict.fromkeys(service_named(key, each) for each in listed))


@dataclass(frozen=True, slots=True)
class WorkerConfig:
    path: Path
    jobs: list[Job]


def read_config(path: Path) -> WorkerConfig:
    """Read the worker's TOML file. A path in it is from the file's own folder."""
    path = path.resolve()
    if path.is_file() and path.stat().st_size > _LARGEST_FILE:
        raise Refusal(say("{what} is over the limit of {most} MB.", what=path.name, most=1))
    document, jobs = read_toml(path), list[Job]()
    with located(path.name):
        for key in document:
            require_known(key, ("suite", "sandbox"))
        if not (isinstance(tables := document.pop("suite", None), list) and tables):
            raise Refusal(say("It lists no suite."), say("Start each with a line that says [[suite]]."))
        for number, table in enumerate(tables, start=1):
            with located(f"[[suite]] #{number}"):
                jobs.append(_job(document | as_table(table), path.parent, jobs))
    return WorkerConfig(path, jobs)


def _job(table: dict[str, Any], folder: Path, earlier: list[Job]) -> Job:
    job = build(Job, table)
    if any((each.tenant, each.name) == (job.tenant, job.name) for each in earlier):
        raise Refusal(say("The suite {name} is listed twice.", name=job.name))
    if unset := [name for name in job.env if name not in os.environ]:
        raise Refusal(
            say("The worker's environment lacks {names}.", names=unset), say("Set it, or take it out of env.")
        )
    if job.cases != "stored":
        job = replace(job, cases=str(folder / Path(job.cases).expanduser()))
        if not Path(job.cases).is_file():
            raise invalid("cases", job.cases, say('Write "stored", or the path of a file that exists.'))
    submodules = [_located(each, folder) for each in job.submodules]
    return replace(job, repository=_located(job.repository, folder), submodules=submodules)


def _located(repository: str, folder: Path) -> str:
    """For git, a colon before the first slash makes an address."""
    return repository if ":" in repository.partition("/")[0] else str(folder / Path(repository).expanduser())


def _require_usable(key: str, value: object) -> None:
    if isinstance(value, list):
        for each in value:
            _require_usable(key, each)
    elif isinstance(value, str):
        require_text(key, value)
        if "\0" in value:
            raise invalid(key, value, say("Give it some text."))
    elif isinstance(value, int | float) and not 0 < value <= _MOST:
        raise invalid(key, value, say("Use a number above 0, and at most {most}.", most=_MOST))
