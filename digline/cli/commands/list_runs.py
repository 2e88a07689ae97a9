"""The stored runs, each with its verdict."""

import click

from digline.cli import options
from digline.cli.terminal import STATE_COLOURS, Terminal
from digline.core.phrases import Phrase, say
from digline.core.refusals import unless_refused
from digline.core.run_details import RunInfo
from digline.host.baselines.decisions import dispositions
from digline.host.git import resolve_commit
from digline.host.runs.latest import DOUBT_WORDS
from digline.host.runs.list_json import listing_json, run_row
from digline.host.runs.run_filter import VERDICTS, RunFilter, run_infos
from digline.host.runs.run_list import Listing, list_runs
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import open_workspace
from digline.report.wording.run_wording import DECISION_WORDS, short_commit, started
from digline.report.wording.verdict_wording import STATE_WORDS, one_line
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary


@click.command("list")
@options.on_suite
@options.locale_option()
@options.as_json
@click.option("--label", default="", metavar="TEXT", help="Only runs whose label has this.")
@click.option("--commit", default="", metavar="SHA", help="Only runs whose commit starts so.")
@click.option("--environment", default="", metavar="NAME", help="Only runs made in this one.")
@click.option(
    "--started-by", default="", metavar="WHO", help="Only runs that this user, or this command, started."
)
@click.option("--verdict", type=click.Choice(list(VERDICTS)), help="Only runs with this verdict.")
def list_command(
    suite_options: SuiteOptions, terminal: Terminal, as_json: bool, verdict: str | None, **words: str
) -> None:
    """List the runs, newest first, each with its verdict against the present baseline."""
    stored = open_workspace(suite_options).stored
    while (listing := list_runs(stored, timeout_s=3)).pending:
        done, total = listing.total - listing.pending, listing.total
        terminal.line(say("Indexing the runs: {done} of {total}.", done=done, total=total), stderr=True)
    if words["commit"]:
        words["commit"] = resolve_commit(suite_options.root, words["commit"]) or words["commit"]
    infos, wanted = run_infos(stored, listing.runs), RunFilter(verdict=verdict or "", **words)
    runs, decided = wanted.applied_to(listing, infos), unless_refused(lambda: dispositions(stored), []) or {}
    if as_json:
        terminal.json(
            {
                **listing_json(listing),
                "unfinished": [{"key": each.key, "running": each.running} for each in listing.unfinished],
                "runs": [
                    run_row(listing, run)
                    | _info_json(infos.get(run.key))
                    | {"decision": decided.get(run.key)}
                    for run in runs
                ],
            }
        )
    else:
        for unfinished in () if wanted else listing.unfinished:
            status = say("In progress") if unfinished.running else say("Interrupted")
            terminal.line(f"  {unfinished.key}  {terminal.words(status)}", colour="magenta")
        for run in runs:
            _print_run(terminal, listing, run, infos.get(run.key), decided.get(run.key))
    if not runs:
        terminal.line(
            say("No run matches.") if listing.runs else say("This suite has no run yet."), stderr=True
        )
    if listing.doubt:
        terminal.line(DOUBT_WORDS[listing.doubt], colour="magenta", stderr=True)
    for damaged in (listing.baseline, *runs):
        if isinstance(damaged, Damaged):
            terminal.refusal(damaged.refusal)


def _print_run(
    terminal: Terminal,
    listing: Listing,
    run: RunSummary | Damaged,
    info: RunInfo | None,
    decision: str | None,
) -> None:
    mark, verdict = _describe(listing, run)
    line = f"{mark} {run.key}  {terminal.words(verdict)}"
    if isinstance(run, RunSummary):
        about = (
            decision and mark != "*" and terminal.words(DECISION_WORDS[decision]),
            info and info.label,
            short_commit(run.git_commit),
            run.environment,
            info and terminal.words(started(info.started_by, info.started_with)),
        )
        line += f"  [{' · '.join(part for part in about if isinstance(part, str) and part)}]"
    terminal.line(line, colour=STATE_COLOURS[listing.tone_of(run)], bold=mark == "*")


def _describe(listing: Listing, run: RunSummary | Damaged) -> tuple[str, Phrase]:
    if isinstance(run, Damaged):
        return "!", say("Damaged")
    if run.verdict.baseline_unreadable:
        return " ", STATE_WORDS["unjudged"]
    if listing.state_of(run) == "baseline":
        return "*", say("Baseline")
    return "~" if run.verdict.run.rejudged else " ", one_line(run.verdict)


def _info_json(info: RunInfo | None) -> dict[str, object]:
    return {name: getattr(info, name) if info else None for name in ("label", "started_by", "started_with")}
