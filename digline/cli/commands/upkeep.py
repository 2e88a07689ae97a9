"""Commands for whoever runs the service."""

from pathlib import Path

import click
from msgspec.structs import asdict

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say, say_n
from digline.host.accounts.people import accounts_of
from digline.host.activity import at_terminal
from digline.host.privacy.reapplying import Reapplied, read_export
from digline.host.upkeep import backups
from digline.host.upkeep.doctor import CHECKS, find_problems
from digline.report.wording import erasure_wording
from digline.store.base.files import store_root
from digline.store.people.accounts import ApiTokens

EXIT_SOMETHING_WRONG = 1


@click.command()
@options.in_store
@options.locale_option()
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new file, or a folder for one."
)
@click.option(
    "--recipient", metavar="AGE_KEY", multiple=True, help="A public key to encrypt for. Repeatable."
)
@click.option("--unencrypted", is_flag=True, help="Do not encrypt it.")
def backup(
    root: Path, store: Path, terminal: Terminal, out: Path, recipient: tuple[str, ...], unencrypted: bool
) -> None:
    """Copy the whole store into one file, while everything goes on running."""
    if bool(recipient) == unencrypted:
        raise click.UsageError("Give --recipient with an age key, or else --unencrypted.")
    terminal.line(str(backups.back_up(at_terminal(store), out, recipient)))


@click.command()
@click.argument("file", type=options.EXISTING_FILE)
@click.option("--store", type=options.FOLDER, required=True, help="A folder that has no store yet.")
@options.locale_option()
@click.option("--identity", type=options.EXISTING_FILE, help="The file with the private key.")
@click.option(
    "--erasures", type=options.EXISTING_FILE, help="What erase --receipts printed. They are applied again."
)
def restore(
    file: Path, store: Path, terminal: Terminal, identity: Path | None, erasures: Path | None
) -> None:
    """Check a backup, and make a store of it."""
    store = store_root(store)
    done = backups.restore(at_terminal(store), file, identity, read_export(erasures) if erasures else [])
    terminal.line(
        say("Restored the store from the backup of {when}", when=terminal.words.zoned(done.made_at)),
        bold=True,
    )
    if erasures is None:
        warning = say("Whoever was erased since then is back. Erase them again, or restore with --erasures.")
        terminal.line(warning, colour="yellow")
    for each in done.reapplied:
        _print_reapplied(terminal, each)
    terminal.heading(
        say("These have access again, with the passwords of that day. Remove any that should not:")
    )
    for account in (accounts := accounts_of(store)).all():
        roles = ", ".join(f"{tenant}:{role}" for tenant, role in sorted(account.roles.items()))
        terminal.line(f"{account.name}  {roles}", indent=2)
    for token in ApiTokens(accounts).all():
        terminal.line(
            f"{terminal.words(say('API token {id}', id=token.id))}  {token.tenant}  {token.label}", indent=2
        )


@click.command()
@options.in_store
@options.locale_option()
@options.as_json
def doctor(root: Path, store: Path, terminal: Terminal, as_json: bool) -> int:
    """Check the store and its services. Exits 1 if something is wrong."""
    found, words = find_problems(store), terminal.words
    if as_json:
        findings = [
            {
                "check": name,
                "finding": words(each.words),
                "fix": words(each.fix) if each.fix else each.command,
            }
            for name, some in found.items()
            for each in some
        ]
        terminal.json(
            {"doctor_version": 1, "sound": not findings, "checks": list(found), "findings": findings}
        )
    for name, some in () if as_json else found.items():
        state = say("something is wrong") if some else say("in order")
        line = say("{where}: {message}", where=CHECKS[name][0], message=state)
        terminal.line(line, colour="red" if some else "green")
        for each in some:
            terminal.line(each.words, indent=2)
            terminal.line(each.fix or each.command, indent=4)
    return EXIT_SOMETHING_WRONG if any(found.values()) else 0


def _print_reapplied(terminal: Terminal, done: Reapplied) -> None:
    receipt = done.receipt
    terminal.heading(say("Receipt {id}", id=f"{receipt.id} {receipt.reference}".strip()))
    cases = sum(len(each.cases) for each in done.outcomes)
    terminal.line(say_n("{n} case was erased.", "{n} cases were erased.", cases), indent=2)
    if struck := sum(len(each.struck) for each in done.outcomes):
        terminal.line(erasure_wording.struck_cases(struck), indent=2)
    if groups := sum(len(each.groups) for each in done.outcomes):
        terminal.line(erasure_wording.erased_groups(groups), indent=2)
    if left := [each for part in receipt.parts for each in erasure_wording.still_held(**asdict(part.left))]:
        terminal.line(say("These were left, and may mention them"), indent=2)
        for each in left:
            terminal.line(each, indent=4)
    if done.missed:
        missed = say(
            "It could not be applied to {names}: the backup lacks that suite, or its key.", names=done.missed
        )
        terminal.line(missed, indent=2, colour="red")
    if receipt.undone_in and not done.missed:
        again = say("This person was found by name, which this receipt does not hold. Search for them again.")
        terminal.line(again, indent=2, colour="yellow")
