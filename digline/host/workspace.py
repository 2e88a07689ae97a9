"""Which suite a command is about: the one in a file, or failing that, one that is in the store."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from digline.core.comparison.judgement import Judgement
from digline.core.document.run import Run
from digline.core.perimeter.redaction import NOTHING_EXTRA, Disclosure
from digline.core.refusals import NotFound, Refusal
from digline.core.wording import say
from digline.host.git import commit_of
from digline.host.judging import find_key, find_run
from digline.host.loading.python import split_spec
from digline.host.loading.suites import Loaded, load_suite
from digline.run.suite import Suite
from digline.store.baselines import read_baseline
from digline.store.forgetting.erasure import finish_erasure, undisturbed
from digline.store.layout import StoredSuite, suites_in, tenants_in

_DEFAULT_FILES = ("suite.py", "suite.toml")


@dataclass(frozen=True, slots=True)
class Request:
    """What the user named. `tenant`, `name` and `environment` verify a suite, and never override it."""

    root: Path
    store: Path
    suite: str | None = None
    tenant: str | None = None
    name: str | None = None
    environment: str | None = None


@dataclass(frozen=True, slots=True)
class Workspace:
    """`suite` is None when only the store is at hand."""

    stored: StoredSuite
    suite: Suite | None = None
    environment: str | None = None

    @property
    def disclosure(self) -> Disclosure:
        return self.suite.disclosure if self.suite else NOTHING_EXTRA

    def find_run(self, reference: str) -> Run:
        run = find_run(self.stored, reference)
        verify("--env", self.environment, run.environment)
        return run

    def find_key(self, reference: str) -> str:
        """Reads the run only if its environment is to be verified."""
        return self.find_run(reference).key if self.environment else find_key(self.stored, reference)

    def judge(self, reference: str) -> Judgement:
        with undisturbed(self.stored):
            return Judgement.of(self.find_run(reference), read_baseline(self.stored))


@dataclass(frozen=True, slots=True)
class Checkout:
    """A suite that is ready to be run."""

    stored: StoredSuite
    suite: Suite
    loaded: Loaded
    source: str
    target_source: str | None
    root: Path
    git_commit: str | None


def open_workspace(request: Request) -> Workspace:
    """A TOML suite gives its rules alone: its cases may be elsewhere, and no stored run needs them."""
    if spec := request.suite or (None if request.name else _default_suite()):
        suite, _ = load_suite(spec, root=request.root, rules_only=True)
        return Workspace(_place_of(suite, request), suite)
    return Workspace(_settled(_only_stored_suite(request)), environment=request.environment)


def rules_in_force(request: Request, suite: Suite, *, target: str | None, cases: Path | None) -> str:
    """The hash of the rules covers the groups of the cases, and the prices that the target declares."""
    spec, rules_only = suite_named(request), not (cases or any(a.by_group for a in suite.run_assertions))
    if target:
        with suppress(Refusal):  # then without its prices, and a run that had any is refused
            return load_suite(spec, root=request.root, target=target, cases=cases, rules_only=rules_only)[
                0
            ].config_hash()
    if not rules_only and (cases or split_spec(spec)[0].lower().endswith(".toml")):
        suite, _ = load_suite(spec, root=request.root, cases=cases)
    return suite.config_hash()


def open_checkout(request: Request, *, target: str | None = None, cases: Path | None = None) -> Checkout:
    spec = suite_named(request)
    commit = commit_of(request.root)  # before the suite's code runs, and can change the tree
    suite, loaded = load_suite(spec, root=request.root, target=target, cases=cases)
    return Checkout(_place_of(suite, request), suite, loaded, spec, target, request.root, commit)


def suite_named(request: Request) -> str:
    if not (spec := request.suite or _default_suite()):
        raise NotFound(
            say("There is no suite.py or suite.toml in this folder."),
            say("Name one with --suite, or write a first one with: digline init"),
        )
    return spec


def verify(flag: str, named: str | None, found: str) -> None:
    if named is not None and named != found:
        raise Refusal(
            say("{flag} says {named}, but it is {found}.", flag=flag, named=repr(named), found=repr(found)),
            say("This flag only verifies: correct it, or leave it out."),
        )


def _place_of(suite: Suite, request: Request) -> StoredSuite:
    verify("--tenant", request.tenant, suite.tenant)
    verify("--name", request.name, suite.name)
    verify("--env", request.environment, suite.environment)
    return _settled(StoredSuite(request.store, suite.tenant, suite.name))


def _settled(stored: StoredSuite) -> StoredSuite:
    finish_erasure(stored)
    return stored


def _default_suite() -> str | None:
    present = [name for name in _DEFAULT_FILES if Path(name).is_file()]
    if len(present) > 1:
        raise Refusal(say("This folder has both suite.py and suite.toml."), say("Choose one with --suite."))
    return present[0] if present else None


def _only_stored_suite(request: Request) -> StoredSuite:
    stored = [suite for tenant in tenants_in(request.store) for suite in suites_in(request.store, tenant)]
    fitting = [s for s in stored if request.tenant in (None, s.tenant) and request.name in (None, s.name)]
    if len(fitting) == 1:
        return fitting[0]
    if not stored:
        raise NotFound(
            say(
                "There is no suite in this folder, and no run in the store at {path}.",
                path=str(request.store),
            ),
            say("Name one with --suite or --store, or write a first suite with: digline init"),
        )
    choices = [f"--tenant {suite.tenant} --name {suite.name}" for suite in fitting or stored]
    raise Refusal(
        say("The store holds several suites.") if fitting else say("The store holds no such suite."),
        say("Choose from {choices}.", choices="; ".join(choices)),
    )
