"""Commands that look after the stored runs, and tell their history."""

from datetime import UTC

import click

from digline.cli import options
from digline.cli.entry import EXIT_REFUSED
from digline.cli.terminal import Terminal
from digline.clock import parse_moment
from digline.core.phrases import Phrase, say, say_n
from digline.core.timeline import Identity
from digline.host.runs import retention
from digline.host.runs.model_history import ModelHistory, history_json, read_history, window
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import making_room, open_workspace
from digline.store.migration import migrate_documents


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--dry-run", is_flag=True, help="Only say what would be rewritten.")
def migrate(suite_options: SuiteOptions, terminal: Terminal, dry_run: bool) -> int:
    """Rewrite older documents in the present schema. They open without this, too."""
    migration = migrate_documents(open_workspace(suite_options).stored, dry_run=dry_run)
    count = len(migration.upgraded)
    terminal.line(
        say_n("{n} document would be rewritten.", "{n} documents would be rewritten.", count)
        if dry_run
        else say_n("{n} document was rewritten.", "{n} documents were rewritten.", count),
        bold=True,
    )
    for path, version in migration.upgraded:
        terminal.line(say("{path}, from schema {version}", path=path.name, version=version), indent=2)
    if n := migration.merged:
        terminal.line(
            say_n("The details of {n} run would be merged.", "The details of {n} runs would be merged.", n)
            if dry_run
            else say_n("The details of {n} run were merged.", "The details of {n} runs were merged.", n),
            bold=True,
        )
    for refusal in migration.refused:
        terminal.refusal(refusal)
    return EXIT_REFUSED if migration.refused else 0


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--run", "reference", metavar="KEY", required=True, help="A key or its beginning.")
def delete(suite_options: SuiteOptions, terminal: Terminal, reference: str) -> None:
    """Delete a run, and the runs that re-judged its answers."""
    with making_room(suite_options) as stored:
        for key in retention.delete_run(stored, reference):
            terminal.line(say("Deleted {key}.", key=key))


_SIDES = {"target": say("Model"), "judge": say("Judge")}


@click.command()
@options.on_suite
@options.locale_option()
@options.as_json
@click.option("--since", metavar="WHEN", help="From this date or time, in UTC.")
@click.option("--until", metavar="WHEN", help="Up to and including this date or time, in UTC.")
def log(
    suite_options: SuiteOptions, terminal: Terminal, as_json: bool, since: str | None, until: str | None
) -> None:
    """Show which model answered over time, and the decisions. It never gates."""
    stored = open_workspace(suite_options).stored
    period = window(since, until)
    history = read_history(stored, *period)
    if as_json:
        terminal.json(history_json(stored, history, *period))
    else:
        _print(terminal, history)
    for refusal in history.unreadable:
        terminal.refusal(refusal)


def _print(terminal: Terminal, history: ModelHistory) -> None:
    terminal.line(say_n("{n} run", "{n} runs", len(history.runs)), bold=True)
    for roll in history.rolls:
        moved = say(
            "{when}: behind {sent}, {after} began to answer in place of {before}.",
            when=_in_utc(roll.first_after),
            sent=roll.sent,
            before=roll.before,
            after=roll.after,
        )
        terminal.line(moved, colour="yellow")
    for side, title in _SIDES.items():
        spans = [span for span in history.spans if span.side == side]
        if any(span.identity.sent for span in spans):
            terminal.heading(title)
            for span in spans:
                parts = (_who(span.identity), say_n("{n} run", "{n} runs", span.runs))
                who, runs = map(terminal.words, parts)
                terminal.line(
                    f"{_in_utc(span.first_seen)} – {_in_utc(span.last_seen)}  {who} ({runs})", indent=2
                )
    if history.decisions:
        terminal.heading(say("Decisions"))
    for decision in history.decisions:
        terminal.line(
            f"{_in_utc(decision.recorded_at)}  {decision.disposition:8}  {decision.run.key}", indent=2
        )
    if damaged := history.damaged_decisions:
        lines = say_n(
            "{n} line of the register cannot be read.", "{n} lines of the register cannot be read.", damaged
        )
        terminal.line(lines, colour="red", stderr=True)


def _in_utc(moment: str) -> str:
    """In the zone that --since and --until are read in, so that the days agree."""
    return f"{parse_moment(moment).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _who(who: Identity) -> Phrase:
    if not who.sent:
        return say("not recorded")
    asked = "/".join(filter(None, (who.provider, ", ".join(who.sent))))
    if who.answered:
        return say("{asked}, answered by {answered}", asked=asked, answered=who.answered)
    return say("{asked}; what is behind that name is not known", asked=asked)
