"""Commands that look after the store."""

import click

from digline.cli import options
from digline.cli.entry import EXIT_REFUSED
from digline.cli.terminal import STATE_COLOURS, Terminal
from digline.core.wording import Phrase, say, say_n
from digline.host import upkeep
from digline.host.listing import Listing, list_runs
from digline.host.workspace import Request, open_workspace
from digline.report.wording.verdict_wording import STATE_WORDS, summary
from digline.store.index import Damaged, RunSummary


@click.command("list")
@options.on_suite
@options.speaking()
def list_command(request: Request, terminal: Terminal) -> None:
    """List the runs, newest first, each with its verdict against the present baseline."""
    stored = open_workspace(request).stored
    while (listing := list_runs(stored, patience=3)).pending:
        done, total = listing.total - listing.pending, listing.total
        terminal.line(say("Indexing the runs: {done} of {total}.", done=done, total=total), aside=True)
    for unfinished in listing.unfinished:
        status = say("In progress") if unfinished.running else say("Interrupted")
        terminal.line(f"  {unfinished.key}  {terminal.words(status)}", colour="magenta")
    for run in listing.runs:
        mark, text = _describe(listing, run)
        colour = STATE_COLOURS[listing.state_of(run)]
        terminal.line(f"{mark} {run.key}  {terminal.words(text)}", colour=colour, bold=mark == "*")
    if not listing.runs:
        terminal.line(say("This suite has no run yet."), aside=True)
    for damaged in (listing.baseline, *listing.runs):
        if isinstance(damaged, Damaged):
            terminal.refusal(damaged.refusal)


@click.command()
@options.on_suite
@options.speaking()
@click.option("--dry-run", is_flag=True, help="Only say what would be rewritten.")
def migrate(request: Request, terminal: Terminal, dry_run: bool) -> int:
    """Rewrite older documents in the present schema. They open without this, too."""
    migration = upkeep.migrate(open_workspace(request).stored, dry_run=dry_run)
    count = len(migration.upgraded)
    terminal.line(
        say_n("{n} document would be rewritten.", "{n} documents would be rewritten.", count)
        if dry_run
        else say_n("{n} document was rewritten.", "{n} documents were rewritten.", count),
        bold=True,
    )
    for path, version in migration.upgraded:
        terminal.line(say("{path}, from schema {version}", path=path.name, version=version), indent=2)
    for refusal in migration.refused:
        terminal.refusal(refusal)
    return EXIT_REFUSED if migration.refused else 0


@click.command()
@options.on_suite
@options.speaking()
@click.option("--run", "reference", metavar="KEY", required=True, help="A key or its beginning.")
def delete(request: Request, terminal: Terminal, reference: str) -> None:
    """Delete a run, and the runs that re-judged its answers."""
    for key in upkeep.delete_run(open_workspace(request).stored, reference):
        terminal.line(say("Deleted {key}.", key=key))


def _describe(listing: Listing, run: RunSummary | Damaged) -> tuple[str, Phrase]:
    if isinstance(run, Damaged):
        return "!", say("Damaged")
    if listing.baseline_damaged or listing.baseline_lost:
        return " ", STATE_WORDS["unjudged"]
    if listing.state_of(run) == "baseline":
        return "*", say("Baseline")
    verdict = say("{state}. {summary}", state=STATE_WORDS[run.headline.state], summary=summary(run.headline))
    return "~" if run.headline.rejudged else " ", verdict
