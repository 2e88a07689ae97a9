"""The one place where a role decides what a page is given: names, or tokens.

A view holds a `SuiteAccess` and nothing of the store, so a page for the house has no name to leak.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from digline.core.comparison.judgement import Judgement
from digline.core.document.run import Run
from digline.core.perimeter.classification import is_run_key
from digline.core.perimeter.projection import resolve_tokens
from digline.core.refusals import Conflict, Forbidden, NotFound, Refusal, Unreadable
from digline.core.wording import say
from digline.host import promoting
from digline.host.judging import judge_run
from digline.host.listing import Listing, Unfinished, list_runs
from digline.host.projecting import BASELINE, project_stored
from digline.host.reading import Reading, read_beside
from digline.store.accounts import Account, Role
from digline.store.index import Damaged, RunSummary
from digline.store.layout import StoredSuite, suites_in
from digline.store.name_table import minting, resolving


@dataclass(frozen=True, slots=True)
class Reference:
    """The projected baseline. With names joined, `tokens` gives each case's token."""

    run: Run
    tokens: Mapping[str, str] = field(default_factory=dict)


class SuiteAccess:
    def __init__(self, stored: StoredSuite, account: Account) -> None:
        self._stored = stored
        self._account = account
        self.tenant = stored.tenant
        self.name = stored.name
        self.role: Role = account.roles[stored.tenant]
        self.sees_names = self.role in ("reader", "owner")

    def require(self, roles: Collection[Role]) -> None:
        if self.role not in roles:
            raise Forbidden(
                say("Your role does not allow this."),
                say("Ask the owner of the data to do it, or for access."),
            )

    def listing(self, start: int, count: int) -> Listing:
        with self._guarded():
            listing = list_runs(self._stored, start, count)
        if self.sees_names:
            return listing
        return replace(
            listing,
            runs=[_nameless(run) for run in listing.runs],
            baseline=listing.baseline and _nameless(listing.baseline),
            unfinished=[Unfinished("", run.running) for run in listing.unfinished],
            approval=None,
        )

    def reading(self, reference: str, *, answers: bool = True) -> Reading:
        with self._guarded():
            judgement = self._judge(reference)
            if self.sees_names:
                return read_beside(self._stored, judgement, answers=answers)
            with minting(self._stored) as mint:
                return Reading(judgement.projected(mint))

    def projection(self) -> Run:
        with self._guarded():
            return project_stored(self._stored, BASELINE)

    def reference(self, *, with_names: bool) -> Reference:
        projected = self.projection()
        if not (with_names and self.sees_names):
            return Reference(projected)
        with resolving(self._stored) as names:
            tokens = {names("case", case.case_id) or case.case_id: case.case_id for case in projected.results}
            return Reference(resolve_tokens(projected, names), tokens)

    def proposal(self, reading: Reading) -> promoting.Proposal:
        self.require(["owner"])
        return promoting.propose(self._stored, reading.judgement)

    def approve(self, key: str, *, replacing: str, consents: Collection[str], reason: str) -> Run:
        self.require(["owner"])
        by = self._account.name
        return promoting.approve(
            self._stored, key, replacing=replacing, consents=consents, by=by, reason=reason
        )

    def _judge(self, reference: str) -> Judgement:
        try:
            return judge_run(self._stored, reference)
        except (Conflict, Unreadable) as refusal:
            # Its own way out is a command, and whoever reads a page has no terminal.
            fix = say("Tell whoever looks after digline. The other runs are on the suite's page.")
            raise type(refusal)(refusal.message, fix, cause=refusal.cause) from None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A refusal can quote a file's name or its content, so the house is told only its kind."""
        try:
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
    for stored in suites_in(store, tenant) if tenant in account.roles else ():
        if stored.name == name:
            return SuiteAccess(stored, account)
    raise not_found()


def not_found() -> NotFound:
    return NotFound(
        say("There is nothing at this address."), say("Check the link, or start from the overview.")
    )


def _withheld(kind: type[Refusal]) -> Refusal:
    return kind(
        say("Something that this page needs is damaged or unfinished."),
        say("The owner of the data can see what it is."),
    )


def _nameless(run: RunSummary | Damaged) -> RunSummary | Damaged:
    if isinstance(run, RunSummary) and is_run_key(run.key):
        return run
    return Damaged("", _withheld(Refusal))
