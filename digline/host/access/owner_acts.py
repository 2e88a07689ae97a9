"""What only an owner may do to a suite: decide about a run, release a text, and erase a person."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from digline.clock import timestamp
from digline.core.document.run import Run
from digline.core.events import DeliveryTested, Disposition
from digline.core.phrases import say
from digline.core.policy import Policy, RequestPolicy
from digline.core.refusals import Conflict, Refusal
from digline.core.requests import Decision
from digline.core.threads import Subject, require_message
from digline.host.access.erasure_acts import ErasureActs
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import not_found
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.baselines.acceptance import accept_trial
from digline.host.baselines.approval import Proposal as Proposal
from digline.host.baselines.approval import approve, propose
from digline.host.baselines.decisions import decide, decide_on_first_run
from digline.host.requests.asking import decide_request, run_again
from digline.host.requests.rules import set_request_policy
from digline.host.requests.start_logs import release_log
from digline.host.requests.superseded import trial_lapse
from digline.host.threads.comments import add_note, close_as_owner, discard, rewrite
from digline.host.threads.name_releases import CheckName, check_names, release_names
from digline.host.threads.releases import Preview, preview_release, release, withdraw
from digline.report.pages.run_report import RunReport
from digline.report.wording.request_wording import SUPERSEDED
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import BASELINES
from digline.store.baselines.policies import change_policy
from digline.store.erasure.guards import consistent_read
from digline.store.people.outbox import Delivery, Outbox
from digline.store.people.subscriptions import Subscriptions
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, read_log

T = TypeVar("T")


class OwnerActs:
    def __init__(self, stored: StoredSuite, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor
        self.view = NamedView(stored, "owner", actor)

    def propose(self, report: RunReport) -> Proposal:
        found = propose(self._stored, report, self.view.standing(report).by_own_checks or report)
        return replace(found, obstacles=self._lapsed(report.run.key) or found.obstacles)

    def approve(self, key: str, *, replacing: str, since: str, consents: Collection[str], reason: str) -> Run:
        return approve(
            self._stored,
            key,
            replacing=replacing,
            since=since,
            consents=consents,
            by=self._actor.name,
            reason=reason,
        )

    def accept(self, key: str, *, against: str, since: str, consents: Collection[str], reason: str) -> None:
        if lapsed := self._lapsed(key):
            raise lapsed[0]
        accept_trial(
            self._stored,
            key,
            against=against,
            since=since,
            consents=consents,
            by=self._actor.name,
            reason=reason,
        )

    def _lapsed(self, key: str) -> list[Refusal]:
        lapse = trial_lapse(self._stored, key)
        return [Conflict(SUPERSEDED[lapse], say("Decide about the new result."))] if lapse else []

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

    def decide_request(self, request_id: str, decision: Decision, *, later: bool = False) -> None:
        decide_request(self._stored, self._actor, request_id, decision, later=later)

    def allow_from_now_on(self) -> None:
        set_request_policy(self._stored, lambda present: replace(present, requests="auto"), self._actor)

    def run_again(self, request_id: str) -> None:
        run_again(self._stored, self._actor, request_id)

    def logs(self, request_id: str) -> tuple[str | None, str | None]:
        """Of the set-up, and of the run."""
        return read_log(SETUP_LOGS, self._stored, request_id), read_log(RUN_LOGS, self._stored, request_id)

    def release_log(self, request_id: str, *, seen: str) -> None:
        release_log(self._stored, self._actor, request_id, seen=seen)

    def draft_reply(self, subject: Subject, typed: str) -> str:
        return add_note(self._stored, self._actor, subject, "reply", require_message(typed))

    def rewrite_reply(self, note_id: str, typed: str, *, seen: str) -> None:
        if self.view.threads.note(note_id)[1].kind != "reply":
            raise not_found()
        rewrite(self._stored, self._actor, note_id, require_message(typed), seen=seen)

    def discard(self, note_id: str, *, seen: str) -> None:
        discard(self._stored, note_id, seen=seen)

    def preview_release(self, note_id: str, keep: Collection[str]) -> Preview:
        return preview_release(self._stored, note_id, keep)

    def release(self, note_id: str, *, seal: str, keep: Collection[str], ticks: Collection[str]) -> None:
        release(self._stored, self._actor, note_id, seal=seal, keep=keep, ticks=ticks)

    def withdraw(self, note_id: str) -> None:
        withdraw(self._stored, self._actor, note_id)

    def close_thread(self, subject: Subject, seen: str) -> None:
        close_as_owner(self._stored, subject, seen)

    def check_names(self) -> list[CheckName]:
        with consistent_read(self._stored):
            return check_names(self._stored)

    def release_names(self, *, adding: Collection[str], removing: Collection[str]) -> None:
        if adding or removing:
            release_names(self._stored, self._actor, adding=adding, removing=removing)

    def deliveries(self, count: int) -> list[Delivery]:
        return Outbox(self._stored.root).recent(self._stored.tenant, count)

    def send_test_message(self) -> None:
        self._actor.record(self._stored.tenant, DeliveryTested(suite=self._stored.name))

    def has_address(self) -> bool:
        found = Subscriptions(accounts_of(self._stored.root)).of(self._stored.tenant)
        return self._actor.name in found

    @property
    def erasing(self) -> ErasureActs:
        return ErasureActs(self._actor, self._stored.tenant)


def _if_still(shown: T, wanted: T) -> Callable[[T], T]:
    def change(present: T) -> T:
        if present not in (shown, wanted):  # the second is a form that was sent twice
            raise Conflict(
                say("Someone changed these settings while you were reading. Nothing was saved."),
                say("What is in force is shown above your choices. Save again to replace it."),
            )
        return wanted

    return change
