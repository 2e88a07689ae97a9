"""Commands that remove on purpose."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import partial

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import NotFound, Refusal
from digline.host.activity import at_terminal, system_user
from digline.host.privacy import erasure
from digline.host.privacy.reapplying import export_receipts
from digline.host.runs import retention
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import making_room, open_workspace
from digline.report.wording import erasure_wording
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.erasure.preview import Choice, Outcome
from digline.store.erasure.search import Matches

_DAYS = click.IntRange(0, 36_500)
_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would go.")


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--case", "ids", metavar="ID", multiple=True, help="A case to erase. Repeatable.")
@click.option("--matching", metavar="TEXT", multiple=True, help="Erase the cases that hold this. Repeatable.")
@click.option(
    "--strike", metavar="TEXT", multiple=True, help="Take this out, and keep its cases. Repeatable."
)
@click.option(
    "--whole-words/--part-words", default=True, help="Whether --matching spares it within another word."
)
@click.option("--all-suites", is_flag=True, help="In every suite of the tenant.")
@click.option("--reference", default="", help="Your own number for the request, for the receipt.")
@_dry_run
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--receipts", is_flag=True, help="Only print the receipts as JSON, for restore --erasures.")
@click.option("--lift", metavar="ID", help="Only let an erased case's id be used again, by someone else.")
def erase(
    suite_options: SuiteOptions,
    terminal: Terminal,
    ids: tuple[str, ...],
    matching: tuple[str, ...],
    strike: tuple[str, ...],
    whole_words: bool,
    all_suites: bool,
    reference: str,
    dry_run: bool,
    yes: bool,
    receipts: bool,
    lift: str | None,
) -> None:
    """Erase a person from every stored run. Their scores stay, with no name."""
    if sum(map(bool, (ids or matching or strike, receipts, lift))) != 1:
        raise click.UsageError("Give --case, --matching or --strike. Or give --receipts, or --lift, alone.")
    if receipts:
        terminal.document(export_receipts(suite_options.store, suite_options.tenant), None)
        return
    suites = _suites(suite_options, every=all_suites)
    if lift:
        erasure.lift_block(suites, lift, at_terminal(suite_options.store))
        terminal.line(say("The id can be used again. Whoever has it now is a new case."))
        return
    terms = erasure.require_terms([*matching, *strike]) if matching or strike else []
    erasure.require_strikable(strike)
    found = erasure.find_person(suites, ids, terms)
    theirs = (
        erasure.find_person(suites, (), erasure.require_terms(matching)) if matching and strike else found
    )
    choices = {}
    for stored, each in found.items():
        matched = theirs[stored].cases.items() if matching else ()
        gone = {*ids, *(id for id, m in matched if m.is_certain or (m.how == "within" and not whole_words))}
        struck = [id for id, match in each.cases.items() if match.is_certain and id not in gone]
        choices[stored] = Choice(gone, terms, each.groups, struck=struck)
    erasure.require_reference(reference, choices)
    if dry_run or not yes:
        before = erasure.preview_erasure(choices)
        _print(terminal, before, found, bool(ids))
        if dry_run or not any(each.changes for each in before.outcomes.values()):
            return
        _confirm(terminal)
    done = erasure.erase_person(
        choices,
        by=system_user(),
        reference=reference,
        unsearched={stored.name: each.unsearched for stored, each in found.items()},
        on_wait=partial(_wait, terminal),
    )
    _print(terminal, done, found, bool(ids))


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
    with making_room(suite_options) as stored:
        done = retention.prune(
            stored,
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


def _suites(named: SuiteOptions, *, every: bool) -> list[StoredSuite]:
    if not every:
        return [open_workspace(named).stored]
    tenant = options.one_tenant(named.store, named.tenant)
    if not (suites := suites_in(named.store, tenant)):
        raise NotFound(say("The store has no run of {tenant} yet.", tenant=tenant))
    return suites


def _wait(terminal: Terminal) -> None:
    terminal.line(say("Waiting for the run or the backup in progress to finish."), stderr=True)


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


def _print(terminal: Terminal, done: erasure.Done, found: Mapping[StoredSuite, Matches], by_id: bool) -> None:
    outcomes = done.outcomes
    n, changes = sum(len(each.cases) for each in outcomes.values()), any(o.changes for o in outcomes.values())
    if not changes:
        unchanged = (
            say("Nothing was changed.")
            if any(each.cases for each in found.values())
            else say("No case holds this text.")
        )
        terminal.line(say("Erased already. Nothing was changed.") if by_id else unchanged)
    elif done.receipt:
        terminal.line(say_n("{n} case was erased.", "{n} cases were erased.", n), bold=True)
    else:
        terminal.line(say_n("{n} case would be erased.", "{n} cases would be erased.", n), bold=True)
    for stored, outcome in outcomes.items():
        if len(outcomes) > 1:
            terminal.heading(say("Suite {name}", name=stored.name))
        _print_cases(terminal, outcome, found[stored])
        _print_the_rest(terminal, outcome, found[stored])
    if done.other_suites:
        terminal.line(erasure_wording.other_suites(done.other_suites), colour="yellow")
    if changes:
        terminal.heading(say("What digline cannot reach"))
        for phrase in erasure_wording.OUT_OF_REACH:
            terminal.line(phrase, indent=2)
    if done.receipt:
        terminal.heading(say("Receipt {id}", id=done.receipt.id))


def _print_cases(terminal: Terminal, outcome: Outcome, found: Matches) -> None:
    def listed(title: Phrase | None, ids: Collection[str]) -> None:
        if ids and title:
            terminal.line(title)
        for case_id in ids:
            held = outcome.cases.get(case_id)
            amounts = held and erasure_wording.amounts(**asdict(held))
            terminal.line(
                say("{where}: {message}", where=case_id, message=amounts) if amounts else case_id, indent=2
            )
            if (match := found.cases.get(case_id)) and match.snippet:
                terminal.line("".join(match.snippet), indent=4)

    left = {
        id: m.how for id, m in found.cases.items() if id not in outcome.cases and id not in outcome.struck
    }
    listed(None, outcome.cases)
    if any(match.how == "whole" for id, match in found.cases.items() if id in outcome.cases):
        terminal.line(
            say(
                "A case that only mentions them can stay: give their own with --case, "
                "and the name with --strike."
            ),
            colour="yellow",
        )
    listed(erasure_wording.struck_cases(len(outcome.struck)), outcome.struck)
    listed(
        say("These have only a part of the name, and are left. Use --case, or --strike with their words:"),
        [id for id, how in left.items() if how == "possible"],
    )
    listed(
        say("These have it only as part of a word, and are spared:"),
        [id for id in left if left[id] == "within"],
    )
    if any(map(str.isdigit, outcome.cases)):
        terminal.line(erasure_wording.ROW_NUMBERS, colour="yellow")


def _print_the_rest(terminal: Terminal, outcome: Outcome, found: Matches) -> None:
    if outcome.groups:
        terminal.line(erasure_wording.erased_groups(len(outcome.groups)))
    if outcome.changed_texts:
        terminal.line(erasure_wording.struck_notes(outcome.changed_texts))
    for text in outcome.texts:
        if text.chosen:
            terminal.line("".join(text.snippet), indent=2)
    if outcome.changed_records:
        terminal.line(erasure_wording.struck_records(outcome.changed_records))
    if outcome.unread:
        terminal.line(erasure_wording.not_read(outcome.unread), colour="yellow")
    if found.unsearched:
        terminal.line(erasure_wording.not_searched(found.unsearched), colour="yellow")
    if outcome.remains:
        _print_remains(terminal, outcome)


def _print_remains(terminal: Terminal, outcome: Outcome) -> None:
    terminal.heading(say("These still mention them, and are not erased"), "yellow")
    for phrase in erasure_wording.still_held(**asdict(outcome.remains)):
        terminal.line(phrase, indent=2)
    for text in (*outcome.texts, *outcome.records):
        if not text.chosen:
            terminal.line("".join(text.snippet), indent=4)
