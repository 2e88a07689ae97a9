"""The stored suite that a command reads: the one in a file, or failing that, one that is in the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.redaction import NOTHING_EXTRA, Disclosure
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides
from digline.core.refusals import NotFound, Refusal
from digline.host.requests.superseded import trial_lapse
from digline.host.runs.findings import with_findings
from digline.host.runs.judged_by import require_judged_by
from digline.host.runs.lookup import LATEST, find_run, judge_in_its_day, judge_run, key_to_gate
from digline.host.suites.checkout import (
    SuiteOptions,
    after_pending_erasure,
    default_suite,
    place_of,
    verify_flag,
)
from digline.host.suites.loader import load_suite
from digline.run.suite import Suite
from digline.store.areas import all_suites
from digline.store.base.layout import StoredSuite
from digline.store.erasure.eraser import finish_erasures
from digline.store.runs.documents import is_trial


@dataclass(frozen=True, slots=True)
class Workspace:
    """A stored suite, and its source. `suite` is None when only the store is at hand."""

    stored: StoredSuite
    suite: Suite | None = None
    environment: str | None = None

    @property
    def disclosure(self) -> Disclosure:
        return self.suite.disclosure if self.suite else NOTHING_EXTRA

    def find_run(self, reference: str) -> Run:
        run = find_run(self.stored, reference)
        verify_flag("--env", self.environment, run.environment)
        return run

    def key_to_gate(self, reference: str) -> str:
        """The key for an approval or a gate. The run is read only if there is something to verify."""
        key = key_to_gate(self.stored, reference)
        if self.environment or (self.suite and reference == LATEST):
            self.verify(reference, find_run(self.stored, key))
        return key

    def run_to_gate(self, reference: str) -> Run:
        self.verify(reference, run := find_run(self.stored, key_to_gate(self.stored, reference)))
        return run

    def judge(
        self, reference: str, overrides: Overrides = NO_OVERRIDES, *, needs_baseline: bool = False
    ) -> Judgement:
        """Refused for a trial that has lapsed or was rejected, which might otherwise pass."""
        judgement = judge_run(self.stored, reference, overrides, needs_baseline=needs_baseline)
        self.verify(reference, judgement.run)
        if is_trial(self.stored, judgement.run.key):
            from digline.host.requests.standing import require_standing  # which a gate has no time to load

            require_standing(self.stored, judgement)
        return judgement

    def judge_to_report(self, reference: str, overrides: Overrides) -> Judgement:
        """A trial that has lapsed has the verdict of its day."""
        if trial_lapse(self.stored, key := key_to_gate(self.stored, reference)):
            judgement = judge_in_its_day(self.stored, key).under(overrides)
        else:
            judgement = judge_run(self.stored, reference, overrides)
        self.verify(reference, judgement.run)
        return judgement

    def verify(self, reference: str, run: Run) -> None:
        verify_flag("--env", self.environment, run.environment)
        if self.suite and reference == LATEST:
            require_judged_by(self.stored, run, self.suite)


def open_workspace(options: SuiteOptions) -> Workspace:
    """Find the suite that a command is about.

    A TOML suite gives its rules alone: its cases may be elsewhere, and no stored run needs them.
    """
    if spec := options.suite or (None if options.name else default_suite()):
        suite, _ = load_suite(spec, root=options.root, rules_only=True)
        return Workspace(place_of(suite, options), suite)
    stored = after_pending_erasure(_only_stored_suite(options), making_room=options.making_room)
    return Workspace(stored, environment=options.environment)


@contextmanager
def making_room(options: SuiteOptions) -> Iterator[StoredSuite]:
    """Open a suite to remove runs. An erasure that lacked the room is finished afterwards, if it can be."""
    yield open_workspace(replace(options, making_room=True)).stored
    finish_erasures(options.store)


def named_place(named: SuiteOptions) -> StoredSuite:
    """Find a suite's place. With both names no suite is needed, in the store or in a file."""
    if named.tenant and named.name and not named.suite:
        return after_pending_erasure(StoredSuite(named.store, named.tenant, named.name))
    return open_workspace(named).stored


def gate_judgement(workspace: Workspace, reference: str, overrides: Overrides = NO_OVERRIDES) -> Judgement:
    """Judge a run for a gate, with the settings withheld.

    Refused without a baseline. That a file changed is kept either way, as a gate never prints its text.
    """
    clear = with_findings(workspace.stored, workspace.judge(reference, overrides, needs_baseline=True))
    return clear.with_setup_withheld(replace(workspace.disclosure, artifacts=True))


def _only_stored_suite(options: SuiteOptions) -> StoredSuite:
    stored = all_suites(options.store)
    matching = [s for s in stored if options.tenant in (None, s.tenant) and options.name in (None, s.name)]
    if len(matching) == 1:
        return matching[0]
    if not stored:
        raise NotFound(
            say(
                "There is no suite in this folder, and no run in the store at {path}.",
                path=str(options.store),
            ),
            say("Name one with --suite or --store, or write a first suite with: digline init"),
        )
    choices = [f"--tenant {suite.tenant} --name {suite.name}" for suite in matching or stored]
    raise Refusal(
        say("The store holds several suites.") if matching else say("The store holds no such suite."),
        say("Choose from {choices}.", choices="; ".join(choices)),
    )
