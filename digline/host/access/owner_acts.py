"""What only an owner may do to a suite: decide about a run, and erase a person."""

from collections.abc import Callable, Collection
from typing import TypeVar

from digline.core.document.run import Run
from digline.core.events import Disposition, Searched
from digline.core.gate.policy import Policy
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.core.requests import Decision, RequestPolicy
from digline.host.access.named_view import NamedView
from digline.host.activity import Actor
from digline.host.baselines.acceptance import accept_trial
from digline.host.baselines.approval import Proposal, approve, propose
from digline.host.baselines.decisions import decide, decide_on_first_run
from digline.host.cases.uploads import drop_uploads
from digline.host.clock import timestamp
from digline.host.privacy.erasure import erase_people, find_people
from digline.host.requests.asking import decide_request, run_again
from digline.host.requests.rules import set_request_policy
from digline.report.pages.run_report import RunReport
from digline.store.baselines import BASELINES
from digline.store.erasure.search import Receipt, preview
from digline.store.layout import StoredSuite
from digline.store.locks import refuse_to_wait
from digline.store.name_table.tokens import resolving
from digline.store.policies import change_policy
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, read_log

T = TypeVar("T")


class OwnerActs:
    def __init__(self, stored: StoredSuite, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor
        self.view = NamedView(stored, "owner", actor)

    def propose(self, report: RunReport) -> Proposal:
        return propose(self._stored, report.judgement)

    def approve(self, key: str, *, replacing: str, consents: Collection[str], reason: str) -> Run:
        return approve(
            self._stored, key, replacing=replacing, consents=consents, by=self._actor.name, reason=reason
        )

    def accept(self, key: str, *, against: str, consents: Collection[str], reason: str) -> None:
        accept_trial(
            self._stored, key, against=against, consents=consents, by=self._actor.name, reason=reason
        )

    def decide(self, key: str, disposition: Disposition, *, reason: str) -> None:
        """Record doubt or rejection. Sent twice, it is recorded once."""
        if not reason.strip():
            raise Refusal(say("The reason is missing."), say("Write why you do not approve this run."))
        sent = (disposition, self._actor.name, reason.strip())
        if sent not in [(last.disposition, last.by, last.reason) for last in self.view.decisions(key)[:1]]:
            record = decide if BASELINES.file(self._stored).exists() else decide_on_first_run
            record(self._stored, key, disposition, by=self._actor.name, reason=reason)

    def set_policies(
        self, wanted: tuple[Policy, RequestPolicy], *, replacing: tuple[Policy, RequestPolicy]
    ) -> None:
        """The first is tried beforehand, so that a refusal of either saves neither."""
        _if_still(replacing[0], wanted[0])(self.view.policy())
        set_request_policy(self._stored, _if_still(replacing[1], wanted[1]), self._actor)
        change_policy(self._stored, _if_still(replacing[0], wanted[0]), by=self._actor.name, at=timestamp())

    def decide_request(self, request_id: str, decision: Decision) -> None:
        decide_request(self._stored, self._actor, request_id, decision)

    def run_again(self, request_id: str) -> None:
        run_again(self._stored, self._actor, request_id)

    def logs(self, request_id: str) -> tuple[str | None, str | None]:
        """Of the set-up, and of the run."""
        return read_log(SETUP_LOGS, self._stored, request_id), read_log(RUN_LOGS, self._stored, request_id)

    # A form names a case by its token: an id may hold what a browser would not send back.

    def search(self, text: str) -> dict[str, str]:
        """The token of each case that holds the text, by its id."""
        found = find_people(self._stored, [], text)
        self._actor.record(self._stored.tenant, Searched(suite=self._stored.name))
        return self.view.tokens("case", found)

    def cases_of(self, tokens: Collection[str]) -> dict[str, str]:
        """Those that still have a name, in the same form."""
        with resolving(self._stored) as names:
            return {case_id: token for token in tokens if (case_id := names("case", token)) is not None}

    def preview_erasure(self, ids: Collection[str], matching: str) -> Receipt:
        return preview(self._stored, ids, matching)

    def erase(self, ids: Collection[str], matching: str) -> Receipt:
        drop_uploads(self._stored)
        return erase_people(self._stored, ids, matching, by=self._actor.name, on_wait=refuse_to_wait)


def _if_still(shown: T, wanted: T) -> Callable[[T], T]:
    def change(present: T) -> T:
        if present not in (shown, wanted):  # the second is a form that was sent twice
            raise Conflict(
                say("Someone changed these settings while you were reading. Nothing was saved."),
                say("What is in force is shown above your choices. Save again to replace it."),
            )
        return wanted

    return change
