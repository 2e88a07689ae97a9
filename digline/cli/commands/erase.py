"""Commands that remove on purpose."""

import sys
from dataclasses import asdict
from functools import partial

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say, say_n
from digline.core.refusals import Refusal
from digline.host.activity import system_user
from digline.host.privacy import erasure
from digline.host.runs import retention
from digline.host.runs.workspace import open_workspace
from digline.host.suites.checkout import SuiteOptions
from digline.report.wording.erasure_wording import OUT_OF_REACH, amounts, still_held, struck_notes
from digline.store.erasure.search import Receipt, preview

_DAYS = click.IntRange(0, 36_500)
_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would go.")


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--case", "ids", metavar="ID", multiple=True, help="A case to erase. Repeatable.")
@click.option("--matching", metavar="TEXT", help="Erase the cases that hold this text.")
@_dry_run
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase(
    suite_options: SuiteOptions,
    terminal: Terminal,
    ids: tuple[str, ...],
    matching: str | None,
    dry_run: bool,
    yes: bool,
) -> None:
    """Erase a person from every stored run. Their scores stay, with no name."""
    if not ids and matching is None:
        raise click.UsageError("Name a case with --case, or look for it with --matching.")
    stored = open_workspace(suite_options).stored
    found = erasure.find_people(stored, ids, matching)
    if not (found or (before := preview(stored, ids, matching or "")).notes):
        terminal.line(say("Erased already. Nothing was changed.") if ids else say("No case holds this text."))
        _print_remains(terminal, before)
        return
    if dry_run or not yes:
        terminal.line(say_n("{n} case would be erased.", "{n} cases would be erased.", len(found)), bold=True)
        _print_receipt(terminal, preview(stored, {*found, *ids}, matching or ""))
        if dry_run:
            return
        _confirm(terminal)
    receipt = erasure.erase_people(
        stored, {*found, *ids}, matching or "", by=system_user(), on_wait=partial(_wait, terminal)
    )
    terminal.line(say_n("{n} case was erased.", "{n} cases were erased.", len(receipt.cases)), bold=True)
    _print_receipt(terminal, receipt)


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--keep-days", type=_DAYS, metavar="N", help="Delete runs that are older.")
@click.option("--answers-days", type=_DAYS, metavar="N", help="Remove the answers of runs that are older.")
@_dry_run
def prune(
    suite_options: SuiteOptions,
    terminal: Terminal,
    keep_days: int | None,
    answers_days: int | None,
    dry_run: bool,
) -> None:
    """Delete old runs, or only their answers. A run that was ever promoted stays."""
    if keep_days is None and answers_days is None:
        raise click.UsageError("Give --keep-days, --answers-days or both.")
    done = retention.prune(
        open_workspace(suite_options).stored,
        keep_days=keep_days,
        answers_days=answers_days,
        by=system_user(),
        dry_run=dry_run,
        on_wait=partial(_wait, terminal),
    )
    if dry_run:
        terminal.line(say("Nothing was changed. Without --dry-run:"), bold=True)
    for title, keys in (
        (say("Runs deleted: {n}", n=len(done.deleted)), done.deleted),
        (say("Runs whose answers are removed: {n}", n=len(done.stripped)), done.stripped),
        (say("Old runs kept because they were promoted: {n}", n=done.kept_as_promoted), []),
        (say("Old versions of the stored cases deleted: {n}", n=done.versions), []),
        (say("Unused names removed from the name table: {n}", n=done.names), []),
    ):
        terminal.line(title)
        for key in keys:
            terminal.line(key, indent=2)


def _wait(terminal: Terminal) -> None:
    terminal.line(say("Waiting for the run in progress to finish."), aside=True)


def _confirm(terminal: Terminal) -> None:
    unconfirmed = Refusal(
        say("Nothing was erased."), say("An erasure cannot be undone. Confirm it with --yes.")
    )
    if not sys.stdin.isatty():
        raise unconfirmed
    question = terminal.words(say("This cannot be undone. Type yes to erase"))
    answer = click.prompt(question, default="", show_default=False, err=True)
    if answer.strip().lower() not in ("y", "yes", terminal.words(say("yes"))):
        raise unconfirmed


def _print_receipt(terminal: Terminal, receipt: Receipt) -> None:
    for case_id, found in receipt.cases.items():
        terminal.line(say("{where}: {message}", where=case_id, message=amounts(**asdict(found))), indent=2)
    if receipt.notes:
        terminal.line(struck_notes(receipt.notes))
    _print_remains(terminal, receipt)
    terminal.heading(say("What digline cannot reach"))
    for phrase in OUT_OF_REACH:
        terminal.line(phrase, indent=2)


def _print_remains(terminal: Terminal, receipt: Receipt) -> None:
    if receipt.remains:
        terminal.heading(say("These still mention them, and are not erased"), "yellow")
        for phrase in still_held(**asdict(receipt.remains)):
            terminal.line(phrase, indent=2)
