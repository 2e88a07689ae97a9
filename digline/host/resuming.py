"""Whether an interrupted run can go on, and still be one measurement of one system."""

from collections.abc import Mapping

from digline.core.identity import canonical, digest
from digline.core.refusals import NotFound, Refusal
from digline.core.wording import say
from digline.host.judging import LATEST
from digline.host.workspace import Checkout
from digline.run.setup import Files, target_config
from digline.store.journal import VERSION, Header, Journal, read_journal, unfinished_keys
from digline.store.layout import StoredSuite
from digline.targets.http import HttpTarget

_MUST_HOLD = {
    "config_hash": say("the rules"),
    "cases": say("the cases"),
    "setup": say("the target, its settings or its files"),
    "git_commit": say("the commit"),
}


def header_of(checkout: Checkout, files: Files, created_at: str, metadata: Mapping[str, object]) -> Header:
    suite, target = checkout.suite, checkout.loaded.target
    # Which target it is, and not its code: fixing that is a reason to resume.
    named = canonical(target) if isinstance(target, HttpTarget) else getattr(target, "__qualname__", None)
    digests = {path: file.sha for path, file in files.artifacts.items()}
    return Header(
        journal_version=VERSION,
        created_at=created_at,
        config_hash=suite.config_hash(),
        cases=digest(canonical([suite.cases, suite.environment, suite.record_responses])),
        setup=digest([checkout.target_source, named, target_config(target).values, digests]),
        git_commit=checkout.git_commit,
        metadata=canonical(metadata),
        total=len(suite.cases),
    )


def unfinished_key(stored: StoredSuite, reference: str) -> str:
    for key in unfinished_keys(stored):
        if reference == LATEST or (reference and key.startswith(reference)):
            return key
    raise NotFound(say("There is no such interrupted run to resume."), say("Start one with: digline run"))


def pick_up(checkout: Checkout, key: str, now: Header) -> Journal:
    past = read_journal(checkout.stored, key)
    if moved := [
        what for name, what in _MUST_HOLD.items() if getattr(past.header, name) != getattr(now, name)
    ]:
        raise Refusal(
            say("The run cannot be resumed. Changed since it began: {what}.", what=moved),
            say("Undo the change, or start again with: digline run"),
        )
    if isinstance(target := checkout.loaded.target, HttpTarget):
        target.config = past.target_config  # another model's answers are then errors, as in one sitting
    return past


def reported_config(target: object) -> Mapping[str, object]:
    """A service says which model it is only by answering, so that goes into the journal."""
    return target.config if isinstance(target, HttpTarget) else {}
