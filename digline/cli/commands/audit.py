"""The file for an auditor."""

from pathlib import Path

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.activity import at_terminal
from digline.host.audit.audit_file import make_audit_file, verify_audit_file

EXIT_ALTERED = 1


@click.command()
@options.in_store
@options.locale_option()
@click.option("--tenant", help="Optional when the store has only one.")
@options.period
@click.option("--names", is_flag=True, help="Name the cases, and give the reasons that people typed.")
@click.option("--out", type=options.FILE, help="The zip file to write.")
@click.option("--verify", type=options.EXISTING_FILE, help="Check this file instead.")
@click.option(
    "--expecting", metavar="HASH", help="With --verify: the fingerprint that it had when it was made."
)
def audit(
    root: Path,
    store: Path,
    terminal: Terminal,
    tenant: str | None,
    since: str | None,
    until: str | None,
    names: bool,
    out: Path | None,
    verify: Path | None,
    expecting: str | None,
) -> int:
    """Write one zip that accounts for a period, or check one without the store."""
    if verify and not out:
        return _verify(terminal, verify, expecting)
    if verify or expecting or not out:
        raise click.UsageError("Give --out to make a file, or --verify to check one.")
    if out.exists():
        raise Refusal(say("{path} exists already.", path=str(out)), say("Write it somewhere else."))
    tenant = options.one_tenant(store, tenant)
    data, fingerprint = make_audit_file(
        at_terminal(store), tenant, since or "", until or "", names=names, locale=terminal.locale
    )
    terminal.document(data, out)
    terminal.line(say("Unpack {path}, and open index.html.", path=str(out)))
    terminal.line(say("Its fingerprint: {hash}", hash=fingerprint))
    return 0


def _verify(terminal: Terminal, path: Path, expecting: str | None) -> int:
    faults, fingerprint, last_hash = verify_audit_file(path)
    if not faults and expecting is not None and expecting.strip().lower() != fingerprint:
        faults = [say("It is not the file that had that fingerprint.")]
    for fault in faults:
        terminal.line(fault, colour="red")
    if faults:
        return EXIT_ALTERED
    terminal.line(say("Every file matches its digest, and the log's chain holds."), colour="green")
    terminal.line(say("Its fingerprint: {hash}", hash=fingerprint))
    if last_hash:
        terminal.line(say("The hash of its last entry: {hash}", hash=last_hash))
    if expecting is None:
        terminal.line(say("Anyone can make a file that passes. Compare the fingerprint with the owner's."))
    return 0
