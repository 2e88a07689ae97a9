"""Which model answered over time, and what people decided."""

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.timeline import Identity
from digline.core.wording import Phrase, say, say_n
from digline.host.history import History, read_history
from digline.host.history_wire import history_json, window
from digline.host.workspace import Request, open_workspace

_SIDES = {"target": say("Model"), "judge": say("Judge")}


@click.command()
@options.on_suite
@options.speaking()
@options.as_json
@click.option("--since", metavar="WHEN", help="From this date or time, in UTC.")
@click.option("--until", metavar="WHEN", help="Up to and including this date or time.")
def log(request: Request, terminal: Terminal, as_json: bool, since: str | None, until: str | None) -> None:
    """Show which model answered over time, and the decisions. It never gates."""
    stored = open_workspace(request).stored
    period = window(since, until)
    history = read_history(stored, *period)
    if as_json:
        terminal.json(history_json(stored, history, *period))
    else:
        _print(terminal, history)
    for refusal in history.unreadable:
        terminal.refusal(refusal)


def _print(terminal: Terminal, history: History) -> None:
    when = terminal.words.moment
    terminal.line(say_n("{n} run", "{n} runs", len(history.runs)), bold=True)
    for roll in history.rolls:
        moved = say(
            "{when}: behind {sent}, {after} began to answer in place of {before}.",
            when=when(roll.first_after),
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
                terminal.line(f"{when(span.first_seen)} – {when(span.last_seen)}  {who} ({runs})", indent=2)
    if history.decisions:
        terminal.heading(say("Decisions"))
    for decision in history.decisions:
        terminal.line(f"{when(decision.recorded_at)}  {decision.disposition:8}  {decision.run.key}", indent=2)
    if damaged := history.damaged_decisions:
        lines = say_n(
            "{n} line of the register cannot be read.", "{n} lines of the register cannot be read.", damaged
        )
        terminal.line(lines, colour="red", aside=True)


def _who(who: Identity) -> Phrase:
    if not who.sent:
        return say("not recorded")
    asked = "/".join(filter(None, (who.provider, ", ".join(who.sent))))
    if who.answered:
        return say("{asked}, answered by {answered}", asked=asked, answered=who.answered)
    return say("{asked}; the model that answered is not identified", asked=asked)
