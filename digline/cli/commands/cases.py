"""Commands for the cases that are kept in the store."""

from pathlib import Path

import click

from digline.cases.export import write_case_file
from digline.cases.stored_form import case_to_json
from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.cases import Case
from digline.core.events import Downloaded, Page
from digline.core.phrases import say, say_n
from digline.host.activity import at_terminal, system_user
from digline.host.cases.case_imports import file_to_import, import_cases, preview_import
from digline.host.cases.drafts import question_of
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import named_place
from digline.report.json_output import OUTPUT_VERSION
from digline.report.wording.stored_case_wording import (
    KINDS,
    amounts_changed,
    size_in_words,
)
from digline.store.base.layout import StoredSuite
from digline.store.cases.queries import none_stored, reading_cases
from digline.store.erasure.guards import consistent_read

_shared = options.stacked(options.on_suite, options.locale_option())
_version = click.option(
    "--version", "number", type=click.IntRange(1, 2**31), help="Default: the present one."
)
_LONGEST_QUESTION = 80


@click.group("cases")
def cases_command() -> None:
    """Keep a suite's cases in the store, with every version."""


@cases_command.command("import")
@click.argument("file", type=options.FILE)
@_shared
@options.sheet
@options.as_json
@click.option("--replace", "replacing", is_flag=True, help="Also remove the cases that the file lacks.")
@click.option(
    "--bring-back", "bringing_back", is_flag=True, help="Also those of its cases that were removed."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="COLUMN=ROLE",
    help="What a column is: an input's name, a field, note or ignored.",
)
@click.option("--header-line", type=click.IntRange(1, 100), help="The line that names the columns.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--reason", default="", help="Why. It is kept with the version.")
def import_command(
    suite_options: SuiteOptions,
    terminal: Terminal,
    file: Path,
    sheet: str | None,
    as_json: bool,
    replacing: bool,
    bringing_back: bool,
    columns: tuple[str, ...],
    header_line: int | None,
    dry_run: bool,
    reason: str,
) -> None:
    """Add a file's cases, and update those with the same id."""
    read = file_to_import(
        stored := named_place(suite_options), file, sheet, columns, header_line or 0, replacing=replacing
    )
    terminal.warn(read.notes)
    if dry_run:
        done = preview_import(stored, read, replacing=replacing, bringing_back=bringing_back)
    else:
        done = import_cases(
            stored, read, replacing=replacing, bringing_back=bringing_back, by=system_user(), reason=reason
        )
    terminal.warn(done.warnings)
    if done.removed and not bringing_back:
        terminal.line(say("To bring them back, pass --bring-back."), stderr=True)
    added, changed, removed = done.counts
    counts = {"new": added, "changed": changed, "same": done.same, "removed": removed}
    if as_json:
        extra = {"erased": done.erased, "version": done.version, "dry_run": dry_run}
        terminal.json({"output_version": OUTPUT_VERSION, **counts, **extra})
        return
    terminal.line(
        say("{new} new, {changed} changed, {same} the same, {removed} removed.", **counts), bold=True
    )
    if done.absent and not replacing:
        terminal.line(
            say_n(
                "{n} stored case is not in the file. It stays, unless you pass --replace.",
                "{n} stored cases are not in the file. They stay, unless you pass --replace.",
                done.absent,
            )
        )
    if dry_run or not done.changes:
        terminal.line(say("Nothing was changed."))
    else:
        terminal.line(
            say("This is version {number}. Run it with: digline run --stored-cases", number=str(done.version))
        )


@cases_command.command()
@_shared
@_version
@click.option("--out", type=options.FILE, required=True, help="Ends in .xlsx, .csv, .json or .jsonl.")
def export(suite_options: SuiteOptions, terminal: Terminal, number: int | None, out: Path) -> None:
    """Write the cases to a file."""
    stored = named_place(suite_options)
    number, cases = _cases(stored, number)
    data = write_case_file(cases, out.suffix.lower())
    at_terminal(stored.root).record(stored.tenant, Downloaded(suite=stored.name, page=Page.CASES_FILE))
    terminal.document(data, out)
    terminal.line(size_in_words(len(cases), number), stderr=True)


@cases_command.command("list")
@_shared
@_version
@options.as_json
def list_command(suite_options: SuiteOptions, terminal: Terminal, number: int | None, as_json: bool) -> None:
    """Print each case's id and what it asks."""
    number, cases = _cases(named_place(suite_options), number)
    if as_json:
        terminal.json(
            {"output_version": OUTPUT_VERSION, "version": number, "cases": list(map(case_to_json, cases))}
        )
        return
    terminal.line(size_in_words(len(cases), number), bold=True)
    for case in cases:
        note = f"  ({terminal.words(say('set aside'))})" if case.suspended else ""
        terminal.line(f"{case.id}  {' '.join(question_of(case).split())[:_LONGEST_QUESTION]}{note}")


@cases_command.command()
@_shared
@options.as_json
def history(suite_options: SuiteOptions, terminal: Terminal, as_json: bool) -> None:
    """Print each version: who made it, when and why."""
    stored = named_place(suite_options)
    with consistent_read(stored), reading_cases(stored) as present:
        if not (versions := present.versions()):
            raise none_stored(stored)
    if as_json:
        terminal.json({"output_version": OUTPUT_VERSION, "versions": [each._asdict() for each in versions]})
        return
    for each in versions:
        words, amounts = terminal.words, amounts_changed(each.added, each.changed, each.removed)
        what = f"{words(KINDS[each.kind])}: {words.spell(amounts)}"
        terminal.line(f"{each.number}  {words.moment(each.at)}  {each.by}  {what}")
        if each.reason:
            terminal.line(each.reason, indent=3)


def _cases(stored: StoredSuite, number: int | None) -> tuple[int, list[Case]]:
    with consistent_read(stored), reading_cases(stored) as present:
        if not (latest := present.size().version):
            raise none_stored(stored)
        return number or latest, present.at(number or latest)
