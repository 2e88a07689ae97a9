"""Whether an interrupted run can go on, and still be one measurement of one system."""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from digline.core.document.run import Run
from digline.core.identity import canonical, digest
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.host.git import uncommitted_edits
from digline.host.runs.lookup import LATEST
from digline.host.suites.checkout import Checkout
from digline.run.system_under_test import Files, judge_config, read_files, target_config
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.journal import Header, Journal, read_journal
from digline.store.runs.journal_area import JOURNAL_VERSION, unfinished_keys
from digline.targets.http import HttpTarget
from digline.targets.urls import host_of

_MUST_HOLD = {
    "config_hash": say("the rules"),
    "cases": say("the cases"),
    "setup": say("the target, its settings or its files"),
    "judges": say("the judges"),
    "git_commit": say("the commit"),
    "edits": say("the uncommitted edits"),
}
_SINCE_VERSION_2 = ("judges", "edits")


def header_of(checkout: Checkout, files: Files, created_at: str, metadata: Mapping[str, object]) -> Header:
    suite, target = checkout.suite, checkout.loaded.target
    digests = {path: file.sha for path, file in files.artifacts.items()}
    judges, dirty = judge_config(suite), (checkout.git_commit or "").endswith("-dirty")
    return Header(
        journal_version=JOURNAL_VERSION,
        created_at=created_at,
        config_hash=suite.config_hash(),
        cases=digest(canonical([suite.cases, suite.environment, bool(suite.record_responses)])),
        setup=digest([checkout.target_source, _which(target), target_config(target).values, digests]),
        git_commit=checkout.git_commit,
        metadata=canonical(metadata),
        total=len(suite.cases),
        judges=digest([judges.identities, judges.values]),
        edits=digest(uncommitted_edits(checkout.root) if dirty else ""),
    )


def unfinished_key(stored: StoredSuite, reference: str) -> str:
    for key in unfinished_keys(stored):
        if reference == LATEST or (reference and key.startswith(reference)):
            return key
    raise NotFound(say("There is no such interrupted run to resume."), say("Start one with: digline run"))


def pick_up(checkout: Checkout, key: str, now: Header) -> Journal:
    past = read_journal(checkout.stored, key)
    then = {name: getattr(past.header, name) for name in _MUST_HOLD}
    recorded = [name for name in _MUST_HOLD if then[name] or name not in _SINCE_VERSION_2]
    moved = [_MUST_HOLD[name] for name in recorded if then[name] != getattr(now, name)]
    if changed := [*moved, *changed_sources(past.sources, checkout.root)]:
        raise Refusal(
            say("The run cannot be resumed. Changed since it began: {what}.", what=changed),
            say("Undo the change, or start again with: digline run"),
        )
    return past


def _which(target: object) -> Any:
    if isinstance(target, HttpTarget):  # how often a call is tried does not change what answers it
        written = {name: value for name, value in canonical(target).items() if name != "retries"}
        # A variable in the url may bring a new secret, but not another service.
        host = {} if target.endpoint == target.url else {"host": host_of(target.endpoint)}
        return written | host
    return getattr(target, "__qualname__", None)


_INSTALLED = {"site-packages", "dist-packages"}


class SourceWatch:
    """Follows what is imported from the root and from the suite's folder, also in the middle of a run."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._inside = tuple(f"{place}{os.sep}" for place in (root, folder))
        self._seen: set[str] = set()
        self._modules = 0

    def newly_imported(self) -> dict[str, str]:
        """Digests, by path from the root."""
        if len(sys.modules) == self._modules:
            return {}
        modules = list(sys.modules.values())
        self._modules = len(modules)
        files = {_file_of(module) for module in modules if issubclass(type(module), ModuleType)} - self._seen
        new = {file for file in files if isinstance(file, str) and file.startswith(self._inside)}
        self._seen |= new
        own = [Path(file) for file in new if _INSTALLED.isdisjoint(Path(file).parts)]
        return {self._name(path): _digest(path) for path in own}

    def _name(self, path: Path) -> str:
        return (path.relative_to(self._root) if path.is_relative_to(self._root) else path).as_posix()


def changed_sources(recorded: Mapping[str, str], root: Path) -> list[str]:
    return sorted(path for path, then in recorded.items() if _digest(root / path) != then)


def _file_of(module: ModuleType) -> object:
    """Not by `getattr`, which would make a lazy module load."""
    return object.__getattribute__(module, "__dict__").get("__file__")


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError:
        return ""


def system_of(header: Header) -> dict[str, str | None]:
    return {name: getattr(header, name) for name in _MUST_HOLD}


def require_same_system(checkout: Checkout, run: Run) -> None:
    """By the rules of resuming. Of a run that has no details, only what its document says can be held to."""
    files = read_files(
        checkout.suite, checkout.loaded.target, folder=checkout.loaded.folder, root=checkout.root
    )
    now = system_of(header_of(checkout, files, run.created_at, {}))
    info = RunDetails(checkout.stored, run.key).info()
    then = (info.system if info else None) or {"config_hash": run.config_hash, "git_commit": run.git_commit}
    changed: list[object] = [
        _MUST_HOLD[name] for name in _MUST_HOLD if name in then and then[name] != now[name]
    ]
    changed += changed_sources(info.sources if info else {}, checkout.root)
    changed += [path for path, file in files.artifacts.items() if file != run.artifacts.get(path)]
    if changed:
        raise Refusal(
            say("This is not the system of the run {key}. Changed since: {what}.", key=run.key, what=changed),
            say("Undo the change, or run the suite again."),
        )
