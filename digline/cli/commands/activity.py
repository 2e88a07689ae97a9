"""Who did what in a tenant."""

from dataclasses import asdict
from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.events import Promoted
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal
from digline.host.activity import NamedEntry, with_names
from digline.report.wording.activity_wording import chain_verdict
from digline.store.activity_log import ActivityLog, Entry
from digline.store.layout import tenants_in

EXIT_ALTERED = 1


@click.command()
@options.in_store
@options.locale_option()
@click.option("--tenant", help="Optional when the store has only one.")
@click.option("--verify", is_flag=True, help="Check the chain of hashes. Exits 1 if it is broken.")
@click.option("--expecting", metavar="HASH", help="With --verify: a hash noted earlier must still be there.")
@options.as_json
def activity(
    root: Path,
    store: Path,
    terminal: Terminal,
    tenant: str | None,
    verify: bool,
    expecting: str | None,
    as_json: bool,
) -> int:
    """Print a tenant's activity log, oldest first, or check it."""
    tenant = _chosen(tenants_in(store), tenant)
    log = ActivityLog(store, tenant)
    if verify or expecting:
        return _verify(terminal, log, expecting, as_json)
    entries = log.entries()[::-1]
    if as_json:
        terminal.json({"activity_version": 1, "entries": [_as_stored(entry) for entry in entries]})
        return 0
    for entry in with_names(store, tenant, entries):
        terminal.line(_line(terminal, entry))
    return 0


def _chosen(tenants: list[str], named: str | None) -> str:
    if len(fitting := [tenant for tenant in tenants if named in (None, tenant)]) == 1:
        return fitting[0]
    if not tenants:
        raise NotFound(say("The store is empty."), say("Name another with --store."))
    raise Refusal(say("Choose a tenant with --tenant."), say("Choose from {choices}.", choices=tenants))


def _verify(terminal: Terminal, log: ActivityLog, expecting: str | None, as_json: bool) -> int:
    chain = log.check_chain()
    shortened = expecting is not None and not log.holds(expecting.strip().lower())
    if not (chain.entries or chain.broken_at or shortened):
        raise NotFound(say("This tenant has no activity log, so there is nothing to verify."))
    sound = chain.broken_at is None and not shortened
    if as_json:
        terminal.json({"activity_version": 1, "sound": sound, **asdict(chain)})
    elif shortened and chain.broken_at is None:
        terminal.line(say("The log was cut short or rewritten: that hash is not in it."), colour="red")
    else:
        terminal.line(chain_verdict(chain.entries, chain.broken_at), colour="green" if sound else "red")
    if sound and not as_json:
        terminal.line(say("Note its last hash somewhere else, for --expecting: {hash}", hash=chain.head))
    return 0 if sound else EXIT_ALTERED


def _as_stored(entry: Entry) -> dict[str, object]:
    stored = {name: getattr(entry, name) for name in ("number", "at", "actor", "action", "details", "hash")}
    event = entry.event
    return stored | {
        "suite": event.suite,
        "run": event.run,
        "text": event.reason,
        "text_erased": entry.reason_erased,
    }


def _line(terminal: Terminal, named: NamedEntry) -> str:
    entry, event = named.entry, named.entry.event
    cases = [name or token for token, name in named.cases.items()]
    replaced = (
        isinstance(event, Promoted) and event.replacing and say("in place of {key}", key=event.replacing)
    )
    reason = say("The reason was erased.") if entry.reason_erased else event.reason and f"“{event.reason}”"
    parts = (entry.actor, event.words(), event.suite, event.run, replaced, *cases, reason)
    return f"{entry.number}  {entry.at}  " + "  ".join(terminal.words.spell(part) for part in parts if part)
