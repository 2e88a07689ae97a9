"""One typed event for each act. A use case records it, and whoever reports on acts reads it from the log.

An event's `action` and the names of its fields are stored, so they never change once released.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, ClassVar, Literal

import msgspec

from digline.core.phrases import Phrase, say, say_n
from digline.core.policy import SETTINGS
from digline.core.requests import Decision
from digline.core.roles import ROLE_WORDS, Role

Topic = Literal[
    "decisions", "runs", "requests", "threads", "cases", "reading", "handed", "removals", "sign-ins", "access"
]
Disposition = Literal["accepted", "rejected", "unsure"]


class Event(msgspec.Struct, frozen=True, kw_only=True):
    """Only `reason` may hold what a person typed, since only that can be erased. Cases go by token."""

    action: ClassVar[str]
    topics: ClassVar[tuple[Topic, ...]]  # under which the activity page lists it

    suite: str = ""
    run: str = ""
    reason: str = ""

    def words(self) -> Phrase:
        """What the person did. The suite, the run and the cases are shown beside it."""
        raise NotImplementedError

    @property
    def details(self) -> dict[str, Any]:
        """The fields that this kind of event adds."""
        own = [name for name in self.__struct_fields__ if name not in Event.__struct_fields__]
        return {name: getattr(self, name) for name in own}


class UnknownEvent(Event, frozen=True, kw_only=True):
    """What a later release recorded."""

    name: str

    def words(self) -> Phrase:
        return say("Something that this release does not know: {action}", action=self.name)


class AboutCases(Event, frozen=True, kw_only=True):
    cases: tuple[str, ...] = ()  # their tokens


# Signing in


class SignedIn(Event, frozen=True, kw_only=True):
    action = "signed_in"
    topics = ("sign-ins",)
    address: str

    def words(self) -> Phrase:
        return say("Signed in from {address}", address=self.address)


class SignInFailed(Event, frozen=True, kw_only=True):
    action = "sign_in_failed"
    topics = ("sign-ins",)
    address: str

    def words(self) -> Phrase:
        return say("A wrong password was given from {address}", address=self.address)


class SignedOut(Event, frozen=True, kw_only=True):
    action = "signed_out"
    topics = ("sign-ins",)

    def words(self) -> Phrase:
        return say("Signed out")


# Reading, and handing over


class Page(StrEnum):
    """What was shown. The values are stored: they need not follow a later change of address."""

    REPORT = "/runs/{key}"
    REPORT_FILE = "/runs/{key}/report.html"
    SPREADSHEET = "/runs/{key}/cases.csv"
    APPROVAL_FORM = "/runs/{key}/promote"
    DECISION_FORM = "/runs/{key}/decide"
    APPROVAL_RECEIPT = "/runs/{key}/receipt"
    GATE = "/runs/{key}/gate"
    CASE = "/cases/{token}"
    TWO_RUNS = "/diff"
    BASELINE = "/reference"
    BASELINE_FILE = "/reference/baseline.json"
    BASELINE_BY_API = "/baseline"
    ERASURE_FORM = "/erase"
    STORED_CASES = "/cases"
    CASE_FORM = "/cases/{token}/edit"
    CASES_FILE = "/cases.xlsx"
    CASES_VERSION = "/case-versions/{number}"
    CASES_UPLOAD = "/case-upload"
    REQUEST_LOG = "/requests/{request}/log"
    ACCEPTANCE_FORM = "/runs/{key}/accept"
    THREADS = "/threads"
    THREAD = "/runs/{key}/thread"
    DRAFT = "/drafts/{note}"


_PAGE_WORDS: dict[str, Phrase] = {
    Page.REPORT: say("the report of a run"),
    Page.REPORT_FILE: say("the report of a run"),
    Page.SPREADSHEET: say("the spreadsheet of a run"),
    Page.APPROVAL_FORM: say("the approval form"),
    Page.DECISION_FORM: say("the approval form"),
    Page.APPROVAL_RECEIPT: say("the receipt of an approval"),
    Page.CASE: say("a case"),
    Page.TWO_RUNS: say("two runs side by side"),
    Page.BASELINE: say("the baseline"),
    Page.BASELINE_FILE: say("the baseline without names"),
    Page.ERASURE_FORM: say("the erasure form"),
    Page.STORED_CASES: say("the stored cases"),
    Page.CASE_FORM: say("a stored case"),
    Page.CASES_FILE: say("the stored cases"),
    Page.CASES_VERSION: say("a version of the stored cases"),
    Page.CASES_UPLOAD: say("the preview of an upload"),
    Page.REQUEST_LOG: say("the log of a request"),
    Page.ACCEPTANCE_FORM: say("the form for accepting a trial"),
    Page.THREADS: say("the list of threads"),
    Page.THREAD: say("a thread"),
    Page.DRAFT: say("a reply or a stand-in, beside its case"),
}


class Shown(AboutCases, frozen=True, kw_only=True):
    page: str = ""  # a `Page`, or empty for a command

    @property
    def page_words(self) -> Phrase:
        return _PAGE_WORDS.get(self.page, say("a page"))


class Read(Shown, frozen=True, kw_only=True):
    action = "read"
    topics = ("reading",)

    def words(self) -> Phrase:
        return say("Read {page}", page=self.page_words)


class Downloaded(Shown, frozen=True, kw_only=True):
    action = "downloaded"
    topics = ("handed",)

    def words(self) -> Phrase:
        return say("Downloaded {page}", page=self.page_words)


class Projected(Shown, frozen=True, kw_only=True):
    action = "projected"
    topics = ("handed",)

    def words(self) -> Phrase:
        return say("Took results without names")


class Resolved(AboutCases, frozen=True, kw_only=True):
    action = "resolved"
    topics = ("reading",)
    names: int

    def words(self) -> Phrase:
        return say_n("Turned {n} token into its name", "Turned {n} tokens into names", self.names)


class Searched(Event, frozen=True, kw_only=True):
    action = "searched"
    topics = ("reading",)

    def words(self) -> Phrase:
        return say("Looked for a person to erase")


# Keeping the cases


class CasesChanged(AboutCases, frozen=True, kw_only=True):
    """It names a case only if that is the only one."""

    action = "cases_changed"
    topics = ("cases",)
    version: int
    added: int
    changed: int
    removed: int

    def words(self) -> Phrase:
        return say(
            "Made version {number} of the cases. New: {added}. Changed: {changed}. Removed: {removed}",
            number=str(self.version),
            added=self.added,
            changed=self.changed,
            removed=self.removed,
        )


class Reviewed(AboutCases, frozen=True, kw_only=True):
    action = "reviewed"
    topics = ("cases",)
    right: bool

    def words(self) -> Phrase:
        return say("Reviewed an answer as right") if self.right else say("Reviewed an answer as wrong")


# Running


class RunMade(Event, frozen=True, kw_only=True):
    action = "run_made"
    topics = ("runs",)
    trial: bool

    def words(self) -> Phrase:
        return say("Made a trial") if self.trial else say("Made a run")


class AttemptFailed(Event, frozen=True, kw_only=True):
    action = "attempt_failed"
    topics = ("runs",)

    def words(self) -> Phrase:
        return say("Tried to run the suite, and failed")


# Asking, and releasing


class AboutMessage(AboutCases, frozen=True, kw_only=True):
    message: str  # its id


class Asked(AboutMessage, frozen=True, kw_only=True):
    action = "asked"
    topics = ("threads",)

    def words(self) -> Phrase:
        return say("Wrote to the owner of the data")


class StandInTried(AboutMessage, frozen=True, kw_only=True):
    action = "stand_in_tried"
    topics = ("threads", "runs")

    def words(self) -> Phrase:
        return say("Had a stand-in tried")


class Released(AboutMessage, frozen=True, kw_only=True):
    action = "released"
    topics = ("threads", "handed")
    stand_in: bool
    ticked: int  # the leak guard's findings

    def words(self) -> Phrase:
        if self.stand_in:
            return say("Released a stand-in to the software house. Warnings ticked: {n}", n=self.ticked)
        return say("Released a reply to the software house. Warnings ticked: {n}", n=self.ticked)


class Withdrawn(AboutMessage, frozen=True, kw_only=True):
    action = "withdrawn"
    topics = ("threads", "handed")
    stand_in: bool

    def words(self) -> Phrase:
        return say("Withdrew a stand-in") if self.stand_in else say("Withdrew a reply")


class NameReleased(Event, frozen=True, kw_only=True):
    """The check's name is its `reason`."""

    action = "name_released"
    topics = ("threads", "handed")
    withdrawn: bool

    def words(self) -> Phrase:
        if self.withdrawn:
            return say("Withdrew the name of a check")
        return say("Released the name of a check to the software house")


class DeliveryTested(Event, frozen=True, kw_only=True):
    action = "delivery_tested"
    topics = ("handed",)

    def words(self) -> Phrase:
        return say("Had a test message sent")


# Requesting runs


class AboutRequest(Event, frozen=True, kw_only=True):
    topics = ("requests",)
    request: str
    commit: str  # empty for the head of the branch, until the worker has looked

    @property
    def subject(self) -> Phrase:
        return (
            say("commit {commit}", commit=self.commit[:12]) if self.commit else say("the head of the branch")
        )


class Requested(AboutRequest, frozen=True, kw_only=True):
    action = "requested"

    def words(self) -> Phrase:
        return say("Requested a run: {subject}", subject=self.subject)


class RequestDecided(AboutRequest, frozen=True, kw_only=True):
    action = "request_decided"
    decision: Decision

    def words(self) -> Phrase:
        return {
            "allowed": say("Allowed a request: {subject}", subject=self.subject),
            "declined": say("Declined a request: {subject}", subject=self.subject),
            "cancelled": say("Cancelled a request: {subject}", subject=self.subject),
        }[self.decision]


class RequestStarted(AboutRequest, frozen=True, kw_only=True):
    action = "request_started"
    confined: bool

    def words(self) -> Phrase:
        if self.confined:
            return say("Started a run in the sandbox: {subject}", subject=self.subject)
        return say("Started a run without a sandbox: {subject}", subject=self.subject)


class LogReleased(AboutRequest, frozen=True, kw_only=True):
    action = "log_released"

    def words(self) -> Phrase:
        return say("Released the log of a request that did not start: {subject}", subject=self.subject)


# Deciding


class Promoted(Event, frozen=True, kw_only=True):
    action = "promoted"
    topics = ("decisions",)
    replacing: str | None

    def words(self) -> Phrase:
        return say("Approved a new baseline") if self.replacing else say("Approved the first baseline")


class Decided(Event, frozen=True, kw_only=True):
    action = "decided"
    topics = ("decisions",)
    disposition: Disposition
    against: str  # the baseline's key

    def words(self) -> Phrase:
        return {
            "accepted": say("Accepted a run, without making it the baseline"),
            "rejected": say("Rejected a run"),
            "unsure": say("Was unsure about a run"),
        }[self.disposition]


class TrialAccepted(Event, frozen=True, kw_only=True):
    action = "trial_accepted"
    topics = ("decisions", "requests")
    against: str  # the baseline's key

    def words(self) -> Phrase:
        return say("Accepted a trial")


class PolicySet(Event, frozen=True, kw_only=True):
    action = "policy_set"
    topics = ("decisions",)
    setting: str
    before: str
    after: str

    def words(self) -> Phrase:
        known = SETTINGS.get(self.setting)  # a later release may have logged another
        before, after = (known.logged(value) if known else value for value in (self.before, self.after))
        setting = known.called if known else self.setting
        return say("Changed {setting} from {before} to {after}", setting=setting, before=before, after=after)


# Removing


class Erased(AboutCases, frozen=True, kw_only=True):
    action = "erased"
    topics = ("removals",)
    texts: tuple[int, ...] = ()  # the entries whose reasons went with them
    receipt: str = ""

    def words(self) -> Phrase:
        return say_n("Erased {n} case", "Erased {n} cases", len(self.cases))


class Unblocked(AboutCases, frozen=True, kw_only=True):
    action = "unblocked"
    topics = ("removals",)

    def words(self) -> Phrase:
        return say("Allowed an erased case's id to be used again")


class Deleted(Event, frozen=True, kw_only=True):
    action = "deleted"
    topics = ("removals",)
    copies: tuple[str, ...]  # the runs that had judged its answers again

    def words(self) -> Phrase:
        return say("Deleted a run")


class Pruned(Event, frozen=True, kw_only=True):
    action = "pruned"
    topics = ("removals",)
    deleted: tuple[str, ...]
    stripped: tuple[str, ...]
    names: int

    def words(self) -> Phrase:
        return say(
            "Pruned old runs. Deleted: {deleted}. Answers removed: {stripped}",
            deleted=len(self.deleted),
            stripped=len(self.stripped),
        )


class Failed(Event, frozen=True, kw_only=True):
    action = "failed"
    topics = ("decisions", "removals")
    entry: int

    def words(self) -> Phrase:
        return say("Entry {n} did not take effect", n=self.entry)


# Taking the record elsewhere


class LogExported(Event, frozen=True, kw_only=True):
    action = "log_exported"
    topics = ("handed",)
    entries: int

    def words(self) -> Phrase:
        return say_n("Downloaded {n} entry of this log", "Downloaded {n} entries of this log", self.entries)


class AuditFileMade(Event, frozen=True, kw_only=True):
    action = "audit_file_made"
    topics = ("handed",)
    names: bool
    fingerprint: str

    def words(self) -> Phrase:
        if self.names:
            return say("Made an auditor's file with names. Its fingerprint: {hash}", hash=self.fingerprint)
        return say("Made an auditor's file. Its fingerprint: {hash}", hash=self.fingerprint)


class BackupMade(Event, frozen=True, kw_only=True):
    action = "backup_made"
    topics = ("handed",)
    encrypted: bool

    def words(self) -> Phrase:
        return say("Made a backup") if self.encrypted else say("Made a backup that is not encrypted")


class Restored(Event, frozen=True, kw_only=True):
    action = "restored"
    topics = ("removals", "access")
    made_at: str

    def words(self) -> Phrase:
        return say("Restored the store from the backup of {when}", when=self.made_at)


# Changing who has access


class RoleSet(Event, frozen=True, kw_only=True):
    action = "role_set"
    topics = ("access",)
    account: str
    role: Role

    def words(self) -> Phrase:
        return say("Gave {name} the role: {role}", name=self.account, role=ROLE_WORDS[self.role])


class RoleRemoved(Event, frozen=True, kw_only=True):
    action = "role_removed"
    topics = ("access",)
    account: str

    def words(self) -> Phrase:
        return say("Removed the access of {name}", name=self.account)


class PasswordSet(Event, frozen=True, kw_only=True):
    action = "password_set"
    topics = ("access",)
    account: str

    def words(self) -> Phrase:
        return say("Set the password of {name}", name=self.account)


class SessionsEnded(Event, frozen=True, kw_only=True):
    action = "sessions_ended"
    topics = ("access",)
    account: str

    def words(self) -> Phrase:
        return say("Signed {name} out everywhere", name=self.account)


class TokenCreated(Event, frozen=True, kw_only=True):
    action = "token_created"
    topics = ("access",)
    token: str
    may_request: bool = False

    def words(self) -> Phrase:
        if self.may_request:
            return say("Made API token {id}, which may request runs", id=self.token)
        return say("Made API token {id}", id=self.token)


class TokenRevoked(Event, frozen=True, kw_only=True):
    action = "token_revoked"
    topics = ("access",)
    token: str

    def words(self) -> Phrase:
        return say("Revoked API token {id}", id=self.token)


# Every class above that has an action, by that action.
EVENTS: Mapping[str, type[Event]] = {
    kind.action: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Event) and "action" in vars(kind)
}


def stored_event(action: str, suite: str, run: str, reason: str, details: Mapping[str, Any]) -> Event:
    try:
        return msgspec.convert({**details, "suite": suite, "run": run, "reason": reason}, EVENTS[action])
    except (KeyError, msgspec.ValidationError):
        return UnknownEvent(name=action, suite=suite, run=run, reason=reason)
