"""Bearer tokens for the projected API."""

from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.roles import Role
from digline.host.accounts.api_tokens import MOST_DAYS, issue_token, revoke_token
from digline.host.accounts.people import accounts_of
from digline.host.activity import at_terminal
from digline.report.wording.activity_wording import last_use, validity
from digline.store.people.accounts import ApiToken, ApiTokens


@click.group()
def token() -> None:
    """Manage the tokens with which a pipeline reads projections, and requests runs."""


@token.command()
@options.in_store
@click.option("--tenant", required=True, help="Whose suites it can read.")
@click.option(
    "--role", type=click.Choice(get_args(Role)), default="house", help="Whose it is. None can read a name."
)
@click.option("--label", default="", help="What it is for.")
@click.option("--days", type=click.IntRange(1, MOST_DAYS), help="It expires after this many. Default: never.")
@click.option("--may-request", is_flag=True, help="It may also request runs.")
def create(
    root: Path, store: Path, tenant: str, role: Role, label: str, days: int | None, may_request: bool
) -> None:
    """Make a token, and print it once."""
    terminal = Terminal("en")
    made, secret = issue_token(
        at_terminal(store), tenant, role, label=label, days=days, may_request=may_request
    )
    terminal.line(secret)
    terminal.line(
        say("This is API token {id}. Copy it now: it cannot be shown again.", id=made.id), stderr=True
    )
    options.warn_if_empty(terminal, store, tenant)


@token.command("list")
@options.in_store
@click.option("--tenant", help="Only this tenant's.")
def list_command(root: Path, store: Path, tenant: str | None) -> None:
    """List the tokens, without their secrets."""
    terminal = Terminal("en")
    for each in (listed := ApiTokens(accounts_of(store)).all(tenant)):
        terminal.line(token_line(each, terminal))
    if not listed:
        terminal.line(say("There is no API token yet."), stderr=True)


@token.command()
@click.argument("token_id", metavar="ID")
@options.in_store
def revoke(token_id: str, root: Path, store: Path) -> None:
    """Revoke a token. It applies at once."""
    revoke_token(at_terminal(store), token_id)
    Terminal("en").line(say("API token {id} is revoked.", id=token_id))


def token_line(listed: ApiToken, terminal: Terminal) -> str:
    words = terminal.words
    columns = (
        listed.id,
        f"{listed.tenant}:{listed.role}",
        words(validity(listed.expires_at, timestamp(), words)),
        words(say("May request runs")) if listed.may_request else "",
        listed.label,
        words(say("Made by {who}", who=listed.created_by or say("A program"))),
        words(last_use(listed.last_used_at, words)),
    )
    return "  ".join(filter(None, columns))
