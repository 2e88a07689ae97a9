"""Whether an interrupted run can go on, and still be one measurement of one system."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from digline.core.identity import canonical, digest
from digline.core.refusals import NotFound, Refusal
from digline.core.wording import say
from digline.host.git import uncommitted_edits
from digline.host.judging import LATEST
from digline.host.running.sources import changed_sources
from digline.host.workspace import Checkout
from digline.run.setup import Files, judge_config, target_config
from digline.store.journal import VERSION, Header, Journal, read_journal, unfinished_keys
from digline.store.layout import StoredSuite
from digline.targets.http import HttpTarget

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
        journal_version=VERSION,
        created_at=created_at,
        config_hash=suite.config_hash(),
        cases=digest(canonical([suite.cases, suite.environment, suite.record_responses])),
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
        return canonical({f.name: getattr(target, f.name) for f in fields(target) if f.name != "retries"})
    return getattr(target, "__qualname__", None)
