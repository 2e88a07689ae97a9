"""Who did what in a tenant."""

from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.events import Promoted, Topic
from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.host.activity import NamedEntry, with_names
from digline.host.audit.log_search import LogFilter, as_stored, as_table, sought, token_of_case
from digline.report.wording.activity_wording import chain_verdict
from digline.store.activity_log import ActivityLog

EXIT_ALTERED = 1


@click.command()
@options.in_store
@options.locale_option()
@click.option("--tenant", help="Optional when the store has only one.")
@click.option("--verify", is_flag=True, help="Check the chain of hashes. Exits 1 if it is broken.")
@click.option("--expecting", metavar="HASH", help="With --verify: a hash noted earlier must still be there.")
@click.option("--person", default="", metavar="NAME", help="Only what this account, token or user did.")
@click.option("--kind", type=click.Choice(get_args(Topic)), help="Only entries of this kind.")
@click.option("--name", default="", help="Only those about this suite.")
@click.option("--case", "case_id", default="", metavar="ID", help="Who saw or changed this case.")
@options.period
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def activity(
    root: Path,
    store: Path,
    terminal: Terminal,
    tenant: str | None,
    verify: bool,
    expecting: str | None,
    person: str,
    kind: str | None,
    name: str,
    case_id: str,
    since: str | None,
    until: str | None,
    as_json: bool,
    as_csv: bool,
) -> int:
    """Print a tenant's activity log, oldest first, or check it."""
    tenant = options.one_tenant(store, tenant)
    log = ActivityLog(store, tenant)
    if verify or expecting:
        return _verify(terminal, log, expecting, as_json)
    token = case_id and token_of_case(store, tenant, name, case_id)
    asked = LogFilter(kind or "", person, name, since or "", until or "", token)
    entries = log.found(sought(store, tenant, asked))[::-1]
    if as_json:
        terminal.json(as_stored(entries))
    elif as_csv:
        terminal.document(as_table(with_names(store, tenant, entries), terminal.words), None)
    else:
        for entry in with_names(store, tenant, entries):
            terminal.line(_line(terminal, entry))
    return 0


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


def _line(terminal: Terminal, named: NamedEntry) -> str:
    entry, event = named.entry, named.entry.event
    cases = [name or token for token, name in named.cases.items()]
    replaced = (
        isinstance(event, Promoted) and event.replacing and say("in place of {key}", key=event.replacing)
    )
    reason = say("The reason was erased.") if entry.reason_erased else event.reason and f"“{event.reason}”"
    parts = (entry.actor, event.words(), event.suite, event.run, replaced, *cases, reason)
    return f"{entry.number}  {entry.at}  " + "  ".join(terminal.words.spell(part) for part in parts if part)
