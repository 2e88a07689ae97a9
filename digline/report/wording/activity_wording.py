"""Entries of the activity log, and access, in words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from digline.core.phrases import Phrase, say, say_n
from digline.report.language import Language

ROLES = {"reader": say("Reader"), "owner": say("Data owner"), "house": say("Software house")}


class Topic(NamedTuple):
    title: Phrase
    actions: tuple[Any, ...]


TOPICS = {
    "all": Topic(say("Everything"), ()),
    "decisions": Topic(say("Decisions"), ("promoted", "decided", "failed")),
    "reading": Topic(say("Reading"), ("read", "resolved", "searched")),
    "handed": Topic(say("Handed over"), ("downloaded", "projected")),
    "removals": Topic(say("Removals"), ("erased", "deleted", "pruned", "failed")),
    "sign-ins": Topic(say("Sign-ins"), ("signed_in", "sign_in_failed", "signed_out")),
    "access": Topic(
        say("Access"),
        ("role_set", "role_removed", "password_set", "sessions_ended", "token_created", "token_revoked"),
    ),
}

_PAGES = {
    "/runs/{key}": say("the report of a run"),
    "/runs/{key}/report.html": say("the report of a run"),
    "/runs/{key}/cases.csv": say("the spreadsheet of a run"),
    "/runs/{key}/promote": say("the approval form"),
    "/runs/{key}/decide": say("the approval form"),
    "/runs/{key}/receipt": say("the receipt of an approval"),
    "/cases/{token}": say("a case"),
    "/diff": say("two runs side by side"),
    "/reference": say("the baseline"),
    "/reference/baseline.json": say("the baseline without names"),
    "/erase": say("the erasure form"),
}
_DECISIONS = {
    "accepted": say("Accepted a run, without making it the baseline"),
    "rejected": say("Rejected a run"),
    "unsure": say("Was unsure about a run"),
}


def act(action: str, details: Mapping[str, Any]) -> Phrase:
    """What the person did. The suite, the run and the cases are shown beside it."""
    name, token = details.get("account", ""), details.get("token", "")
    page = _PAGES.get(details.get("page", ""), say("a page"))
    acts = {
        "signed_in": say("Signed in from {address}", address=details.get("address", "")),
        "sign_in_failed": say(
            "A wrong password was given from {address}", address=details.get("address", "")
        ),
        "signed_out": say("Signed out"),
        "read": say("Read {page}", page=page),
        "downloaded": say("Downloaded {page}", page=page),
        "resolved": say_n(
            "Turned {n} token into its name", "Turned {n} tokens into names", details.get("names", 0)
        ),
        "searched": say("Looked for a person to erase"),
        "projected": say("Took results without names"),
        "promoted": say("Approved a new baseline")
        if details.get("replacing")
        else say("Approved the first baseline"),
        "decided": _DECISIONS.get(details.get("disposition", ""), say("Decisions")),
        "erased": say_n("Erased {n} case", "Erased {n} cases", len(details.get("cases", ()))),
        "deleted": say("Deleted a run"),
        "pruned": say(
            "Pruned old runs. Deleted: {deleted}. Answers removed: {stripped}",
            deleted=len(details.get("deleted", ())),
            stripped=len(details.get("stripped", ())),
        ),
        "role_set": say(
            "Gave {name} the role: {role}", name=name, role=ROLES.get(details.get("role", ""), "")
        ),
        "role_removed": say("Removed the access of {name}", name=name),
        "password_set": say("Set the password of {name}", name=name),
        "sessions_ended": say("Signed {name} out everywhere", name=name),
        "token_created": say("Made API token {id}", id=token),
        "token_revoked": say("Revoked API token {id}", id=token),
        "failed": say("Entry {n} did not take effect", n=details.get("entry", 0)),
    }
    return acts.get(action, say("Something that this release does not know: {action}", action=action))


def audit_verdict(entries: int, broken_at: int | None) -> Phrase:
    if broken_at is None:
        return say_n(
            "The log is whole: {n} entry, unaltered.", "The log is whole: {n} entries, none altered.", entries
        )
    return say("The log was altered at entry {n}.", n=broken_at)


def validity(expires_at: str | None, now: str, words: Language) -> Phrase:
    if expires_at is None:
        return say("Does not expire")
    day = words.day(expires_at)
    return say("Expired on {day}", day=day) if expires_at <= now else say("Valid until {day}", day=day)
