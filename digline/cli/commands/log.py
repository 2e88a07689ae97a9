"""Which model answered over time, and what people decided."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

import click
import msgspec

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.timeline import Identity, identity
from digline.core.wording import Phrase, say, say_n
from digline.host.clock import parse_moment
from digline.host.history import History, read_history
from digline.host.workspace import Request, open_workspace
from digline.report.wire import OUTPUT_VERSION

_SIDES = {"target": say("Model"), "judge": say("Judge")}


def _moment(context: click.Context, parameter: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        moment = parse_moment(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a date such as 2026-03-31, or an ISO 8601 time") from None
    whole_day = parameter.name == "until" and len(text) <= len("2026-03-31")
    return moment + timedelta(days=1, microseconds=-1) if whole_day else moment


@click.command()
@options.on_suite
@options.speaking()
@options.as_json
@click.option("--since", metavar="WHEN", callback=_moment, help="From this date or time, in UTC.")
@click.option("--until", metavar="WHEN", callback=_moment, help="Up to and including this date or time.")
def log(
    request: Request, terminal: Terminal, as_json: bool, since: datetime | None, until: datetime | None
) -> None:
    """Show which model answered over time, and the decisions. It never gates."""
    stored = open_workspace(request).stored
    history = read_history(stored, since, until)
    if as_json:
        window = {"since": since and since.isoformat(), "until": until and until.isoformat()}
        terminal.json(_as_json(history) | {"tenant": stored.tenant, "suite": stored.name, "window": window})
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


def _as_json(history: History) -> dict[str, Any]:
    runs, baseline = history.runs, history.baseline
    spans = [asdict(span) for span in history.spans]
    return {
        "output_version": OUTPUT_VERSION,
        "runs": len(runs),
        "first": runs[0].created_at if runs else None,
        "last": runs[-1].created_at if runs else None,
        "reference": baseline
        and {
            "key": baseline.key,
            "created_at": baseline.created_at,
            "promoted_at": baseline.promoted_at or None,
            "target": asdict(identity(baseline, "target")),
            "judge": asdict(identity(baseline, "judge")),
        },
        "spans": [span.pop("identity") | span | {"unread_on_record": 0} for span in spans],
        "rolls": [asdict(roll) | {"unread_on_record": 0} for roll in history.rolls],
        "spread": [asdict(spread) for spread in history.spreads],
        "replays": [
            {"key": r.key, "created_at": r.created_at, "source": r.rejudged_from}
            for r in runs
            if r.rejudged_from
        ],
        "register": msgspec.to_builtins(history.decisions),
        "register_torn": bool(history.damaged_decisions),
        "unreadable": len(history.unreadable),
        # Pipelines may read these keys. Older schemas open here, so no run is skipped.
        "register_unreadable": False,
        "refused": 0,
        "skipped": {},
        "on_record_not_read": [],
        "spread_absence": {},
    }
