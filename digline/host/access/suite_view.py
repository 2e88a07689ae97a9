"""The one place where a role decides what a page is given: names, or tokens.

A view holds a `SuiteAccess` and nothing of the store, so a page for the house has no name to leak.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from digline.core.document.classification import is_run_key
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.findings import EvidenceSummary
from digline.core.perimeter.erased_cases import erased_token, marker_for
from digline.core.perimeter.projection import TokenKind
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden, NotFound, Refusal, Unreadable
from digline.host.access.reading import (
    Reading,
    Reference,
    approved_case,
    read_named,
    read_pair,
    read_projected,
    read_reference,
)
from digline.host.baselines import approval as promoting
from digline.host.baselines.decisions import Opinion, decide, decisions_about
from digline.host.privacy.projections import BASELINE, project_stored
from digline.host.runs.evidence import stored_evidence
from digline.host.runs.lookup import LATEST, find_key
from digline.host.runs.run_list import (
    Listing,
    RunSeries,
    Unfinished,
    case_history,
    list_runs,
    measure_history,
)
from digline.report.pages.run_pair import RunPair
from digline.store.accounts import Account, Role
from digline.store.forgetting.erasure import undisturbed
from digline.store.index import CaseInRun, Damaged, RunMeasures, RunSummary
from digline.store.journal import Progress, progress_of, unfinished_keys
from digline.store.layout import StoredSuite, suites_in
from digline.store.name_table import minting, resolving
from digline.store.register import Disposition

Indexed = TypeVar("Indexed", RunSummary, RunMeasures, CaseInRun)


class SuiteAccess:
    def __init__(self, stored: StoredSuite, account: Account) -> None:
        self._stored = stored
        self._account = account
        self.tenant = stored.tenant
        self.name = stored.name
        self.role: Role = account.roles[stored.tenant]
        self.sees_names = self.role in ("reader", "owner")

    def require(self, roles: Collection[Role]) -> None:
        require_role(self.role, roles)

    def listing(self, start: int, count: int, timeout_s: float | None = None) -> Listing:
        with self._guarded():
            listing = list_runs(self._stored, start, count, timeout_s=timeout_s)
        if self.sees_names:
            return listing
        return replace(
            listing,
            runs=[_nameless(run) for run in listing.runs],
            baseline=listing.baseline and _nameless(listing.baseline),
            unfinished=[Unfinished("", run.running) for run in listing.unfinished],
            approval=None,
        )

    def evidence(self, key: str) -> EvidenceSummary | None:
        """It holds numbers only."""
        return stored_evidence(self._stored, key)

    def progress(self) -> Progress | None:
        """Of the newest run that has not finished."""
        with self._guarded():
            return next((progress_of(self._stored, key) for key in unfinished_keys(self._stored)), None)

    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]:
        with self._guarded():
            found = measure_history(self._stored, 0, count, names=self.sees_names, timeout_s=timeout_s)
        return found if self.sees_names else replace(found, runs=[_nameless(run) for run in found.runs])

    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]:
        with self._guarded():
            found = case_history(
                self._stored, token, start, count, names=self.sees_names, timeout_s=timeout_s
            )
        return found if self.sees_names else replace(found, runs=[_nameless(run) for run in found.runs])

    def key_of(self, reference: str) -> str:
        with self._guarded(), _without_commands():
            key = find_key(self._stored, reference)
            if not (self.sees_names or is_run_key(key)):  # a stray file can have any name
                raise (
                    Unreadable(say("The newest run cannot be read.")) if reference == LATEST else not_found()
                )
            return key

    def reading(self, reference: str) -> Reading:
        key = self.key_of(reference)
        with self._guarded(), _without_commands():
            return read_named(self._stored, key) if self.sees_names else read_projected(self._stored, key)

    def pair(self, left: str, right: str) -> RunPair | Refusal:
        keys = (self.key_of(left), self.key_of(right))
        with self._guarded(), _without_commands():
            return read_pair(self._stored, keys, names=self.sees_names)

    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        """What stands for each name in a URL. All that the house holds is tokens already."""
        if not self.sees_names:
            return {name: name for name in names}
        with minting(self._stored) as mint:
            return {name: erased_token(name) or mint(kind, name) for name in names}

    def case_id(self, token: str) -> str:
        """What the case with this token is called in the documents that this role is given."""
        if not self.sees_names:
            return token
        with resolving(self._stored) as names:
            return names("case", token) or marker_for(token)

    def approved_case(self, reading: Reading, case_id: str) -> CaseResult | None:
        baseline = reading.judgement.baseline
        return approved_case(self._stored, baseline, case_id) if baseline and self.sees_names else None

    def projection(self) -> Run:
        with self._guarded():
            return project_stored(self._stored, BASELINE)

    def reference(self, *, with_names: bool) -> Reference:
        with self._guarded():
            return read_reference(self._stored, names=with_names and self.sees_names)

    def proposal(self, reading: Reading) -> promoting.Proposal:
        self.require(["owner"])
        return promoting.propose(self._stored, reading.judgement)

    def approve(self, key: str, *, replacing: str, consents: Collection[str], reason: str) -> Run:
        self.require(["owner"])
        by = self._account.name
        return promoting.approve(
            self._stored, key, replacing=replacing, consents=consents, by=by, reason=reason
        )

    def decide(self, key: str, disposition: Disposition, *, reason: str) -> None:
        """Record doubt or rejection. Sent twice, it is recorded once."""
        self.require(["owner"])
        if not reason.strip():
            raise Refusal(say("The reason is missing."), say("Write why you do not approve this run."))
        sent = (disposition, self._account.name, reason.strip())
        if sent not in [(last.disposition, last.by, last.reason) for last in self.opinions(key)[:1]]:
            decide(self._stored, key, disposition, by=self._account.name, reason=reason)

    def opinions(self, key: str) -> list[Opinion]:
        return decisions_about(self._stored, key) if self.sees_names else []

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A refusal can quote a file's name or its content, so the house is told only its kind."""
        try:
            with undisturbed(self._stored):
                yield
        except Refusal as refusal:
            if self.sees_names:
                raise
            raise (not_found() if isinstance(refusal, NotFound) else _withheld(type(refusal))) from None


def suites_of(store: Path, account: Account) -> list[SuiteAccess]:
    return [
        SuiteAccess(suite, account) for tenant in sorted(account.roles) for suite in suites_in(store, tenant)
    ]


def open_suite(store: Path, account: Account, tenant: str, name: str) -> SuiteAccess:
    """Another tenant's suite is answered exactly as one that does not exist."""
    if tenant not in account.roles:
        raise not_found()
    return SuiteAccess(existing_suite(store, tenant, name), account)


def existing_suite(store: Path, tenant: str, name: str) -> StoredSuite:
    for stored in suites_in(store, tenant):
        if stored.name == name:
            return stored
    raise not_found()


def require_role(role: Role, allowed: Collection[Role]) -> None:
    if role not in allowed:
        raise Forbidden(
            say("Your role does not allow this."), say("Ask the owner of the data to do it, or for access.")
        )


def not_found() -> NotFound:
    return NotFound(
        say("There is nothing at this address."), say("Check the link, or start from the overview.")
    )


@contextmanager
def _without_commands() -> Iterator[None]:
    """A refusal's own way out is a command, and whoever reads a page has no terminal."""
    try:
        yield
    except (Conflict, Unreadable) as refusal:
        fix = say("Tell whoever looks after digline. The other runs are on the suite's page.")
        raise type(refusal)(refusal.message, fix, cause=refusal.cause) from None


def _withheld(kind: type[Refusal]) -> Refusal:
    return kind(
        say("Something that this page needs is damaged or unfinished."),
        say("The owner of the data can see what it is."),
    )


def _nameless(run: Indexed | Damaged) -> Indexed | Damaged:
    if not isinstance(run, Damaged) and is_run_key(run.key):
        return run
    return Damaged("", _withheld(Refusal))
