"""The suite that a command names, loaded and ready to be run."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.core.validation import storable
from digline.host.git import commit_of
from digline.host.suites.case_sources import OWN_CASES, CaseChoice, CaseSource
from digline.host.suites.loader import LoadedSuite, load_with_cases
from digline.host.suites.python_source import is_path, split_spec
from digline.run.suite import Suite
from digline.store.base.files import Unwritable
from digline.store.base.layout import StoredSuite
from digline.store.erasure.eraser import finish_erasure

_DEFAULT_FILES = ("suite.py", "suite.toml")


@dataclass(frozen=True, slots=True)
class SuiteOptions:
    """The flags that name a suite. `tenant`, `name` and `environment` verify it, and never override it."""

    root: Path
    store: Path
    suite: str | None = None
    tenant: str | None = None
    name: str | None = None
    environment: str | None = None
    making_room: bool = False  # so an erasure that a full disk stopped must not stand in the way


@dataclass(frozen=True, slots=True)
class Checkout:
    """A suite that is ready to be run."""

    stored: StoredSuite
    suite: Suite
    loaded: LoadedSuite
    source: str
    target_source: str | None
    root: Path
    git_commit: str | None
    cases_version: int = 0  # of the stored cases, if it has those


def rules_in_force(options: SuiteOptions, suite: Suite, *, target: str | None, cases: CaseChoice) -> str:
    """The suite's `config_hash`, which covers the groups of the cases and the target's declared prices."""
    spec, by_group = suite_named(options), any(each.by_group for each in suite.run_assertions)
    cases = cases if by_group or cases.file else OWN_CASES
    load = partial(load_with_cases, spec, CaseSource(cases, options.store), root=options.root)
    if target:
        with suppress(Refusal):  # then without its prices, and a run that had any is refused
            return load(target=target, rules_only=not (by_group or cases.file))[0].config_hash()
    if cases != OWN_CASES or (by_group and split_spec(spec)[0].lower().endswith(".toml")):
        suite, _ = load()
    return suite.config_hash()


def open_checkout(
    options: SuiteOptions,
    *,
    target: str | None = None,
    cases: CaseChoice = OWN_CASES,
    loading: AbstractContextManager[None] | None = None,
) -> Checkout:
    """Load the named suite. `loading` goes around the load alone, and not the flags that only verify."""
    spec, source = suite_named(options), CaseSource(cases, options.store)
    commit = commit_of(options.root)  # before the suite's code runs, and can change the tree
    with loading or nullcontext():
        suite, loaded = load_with_cases(spec, source, root=options.root, target=target)
    return Checkout(
        place_of(suite, options), suite, loaded, spec, target, options.root, commit, source.version
    )


def suite_named(options: SuiteOptions) -> str:
    if not (spec := options.suite or default_suite()):
        raise NotFound(
            say("There is no suite.py or suite.toml in this folder."),
            say("Name one with --suite, or write a first one with: digline init"),
        )
    return spec


def source_from_root(spec: str, root: Path) -> str:
    """Normalise a suite's spec, so that it is the same from whichever folder it is named."""
    source, attribute = split_spec(spec)
    if is_path(source) and (path := Path(source).resolve()).is_relative_to(root):
        source = path.relative_to(root).as_posix()
    return storable(f"{source}:{attribute or 'suite'}")


def verify_flag(flag: str, named: str | None, found: str) -> None:
    if named is not None and named != found:
        raise Refusal(
            say("{flag} says {named}, but it is {found}.", flag=flag, named=repr(named), found=repr(found)),
            say("This flag only verifies: correct it, or leave it out."),
        )


def place_of(suite: Suite, options: SuiteOptions) -> StoredSuite:
    verify_flag("--tenant", options.tenant, suite.tenant)
    verify_flag("--name", options.name, suite.name)
    verify_flag("--env", options.environment, suite.environment)
    return after_pending_erasure(
        StoredSuite(options.store, suite.tenant, suite.name), making_room=options.making_room
    )


def after_pending_erasure(stored: StoredSuite, *, making_room: bool = False) -> StoredSuite:
    with suppress(Unwritable) if making_room else nullcontext():
        finish_erasure(stored)
    return stored


def default_suite() -> str | None:
    present = [name for name in _DEFAULT_FILES if Path(name).is_file()]
    if len(present) > 1:
        raise Refusal(say("This folder has both suite.py and suite.toml."), say("Choose one with --suite."))
    return present[0] if present else None
