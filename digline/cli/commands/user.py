"""Accounts for the dashboard."""

import sys
from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.wording import say
from digline.host.people import accounts_of, add_account, grant_role
from digline.store.accounts import Role
from digline.store.layout import tenants_in


@click.group()
def user() -> None:
    """Manage who can sign in to the dashboard."""


@user.command()
@click.argument("name")
@options.in_store
@click.option(
    "--role", type=click.Choice(get_args(Role)), required=True, help="What the account may see and do."
)
@click.option("--tenant", required=True, help="Whose suites the role is for.")
@click.option("--locale", type=options.LOCALE, help="The account's language. Default: the browser's.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def add(
    name: str, root: Path, store: Path, role: Role, tenant: str, locale: str | None, password_stdin: bool
) -> None:
    """Add an account, or give an existing one a role in another tenant."""
    terminal = Terminal("en")
    if accounts_of(store).find(name):
        grant_role(store, name, tenant, role, locale)
        terminal.line(
            say("{name} has an account already, and its password stays as it is.", name=name), aside=True
        )
    else:
        password = _password(password_stdin)
        terminal.warn_of_tracked(add_account(store, name, password, tenant, role, locale))
    terminal.line(say("{name} can sign in to {tenant}, as: {role}.", name=name, tenant=tenant, role=role))
    if tenant not in tenants_in(store):
        terminal.line(
            say("The store has no run of {tenant} yet.", tenant=tenant), colour="yellow", aside=True
        )


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask for the password. Use --password-stdin.")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
