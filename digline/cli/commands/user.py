"""Accounts for the dashboard."""

import sys
from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.commands.token import token_line
from digline.cli.terminal import Terminal
from digline.core.phrases import say, say_n
from digline.core.roles import Role
from digline.host.accounts.api_tokens import revoke_token, tokens_made_by
from digline.host.accounts.people import People, accounts_of
from digline.host.activity import at_terminal

_account = options.stacked(click.argument("name"), options.in_store)
_role_in_tenant = options.stacked(
    click.option("--role", type=click.Choice(get_args(Role)), required=True, help="What it may see and do."),
    click.option("--tenant", required=True, help="Whose suites the role is for."),
)
_password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


@click.group()
def user() -> None:
    """Manage who can sign in to the dashboard."""


@user.command()
@_account
@_role_in_tenant
@click.option("--locale", type=options.LOCALE, help="The account's language. Default: the browser's.")
@_password_stdin
def add(
    name: str, root: Path, store: Path, role: Role, tenant: str, locale: str | None, password_stdin: bool
) -> None:
    """Add an account, or give an existing one a role in another tenant."""
    terminal, people = Terminal("en"), People(at_terminal(store))
    if people.accounts.find(name):
        people.grant(name, tenant, role, locale)
        kept = say("{name} has an account already, and its password stays as it is.", name=name)
        terminal.line(kept, stderr=True)
    else:
        terminal.warn(people.add(name, _password(password_stdin), tenant, role, locale))
    terminal.line(say("{name} can sign in to {tenant}, as: {role}.", name=name, tenant=tenant, role=role))
    options.warn_if_empty(terminal, store, tenant)


@user.command("list")
@options.in_store
@click.option("--tenant", help="Only those who have a role in it.")
def list_command(root: Path, store: Path, tenant: str | None) -> None:
    """List the accounts, with their roles and open sessions."""
    terminal, accounts = Terminal("en"), accounts_of(store)
    for account in (listed := accounts.all(tenant)):
        roles = ", ".join(f"{each}:{role}" for each, role in sorted(account.roles.items()))
        sessions = say_n("{n} open session", "{n} open sessions", accounts.open_sessions(account.name))
        terminal.line(f"{account.name}  {roles}  {terminal.words(sessions)}")
    if not listed:
        terminal.line(say("There is no account yet."), stderr=True)


@user.command("role")
@_account
@_role_in_tenant
def change_role(name: str, root: Path, store: Path, role: Role, tenant: str) -> None:
    """Change an account's role in a tenant. It applies at once."""
    People(at_terminal(store)).change_role(name, tenant, role)
    Terminal("en").line(
        say("{name} can sign in to {tenant}, as: {role}.", name=name, tenant=tenant, role=role)
    )


@user.command()
@_account
@click.option("--tenant", help="Remove only its role in this tenant.")
@click.option("--revoke-tokens", is_flag=True, help="Also revoke the API tokens that the person made.")
def remove(name: str, root: Path, store: Path, tenant: str | None, revoke_tokens: bool) -> None:
    """Take an account's access away. It applies at once."""
    terminal, actor = Terminal("en"), at_terminal(store)
    people = People(actor)
    tokens = tokens_made_by(people.accounts, people.find(name, tenant).name, tenant)
    if revoke_tokens:
        for token in tokens:
            revoke_token(actor, token.id)
            terminal.line(say("API token {id} is revoked.", id=token.id))
    people.remove(name, tenant)
    terminal.line(say("The access of {name} was removed.", name=name))
    if tokens and not revoke_tokens:
        left = say("The API tokens that they made are not revoked. Revoke each with: digline token revoke ID")
        terminal.line(left, stderr=True)
        for token in tokens:
            terminal.line(token_line(token, terminal), indent=2, stderr=True)


@user.command()
@_account
@_password_stdin
def passwd(name: str, root: Path, store: Path, password_stdin: bool) -> None:
    """Set a password for the person to replace, and end their sessions."""
    people = People(at_terminal(store))
    people.set_password(people.find(name).name, _password(password_stdin))
    terminal = Terminal("en")
    terminal.line(say("{name} has a new password, and is signed out everywhere.", name=name))
    terminal.line(say("At the next sign-in they must choose their own."), stderr=True)


@user.command()
@_account
def logout(name: str, root: Path, store: Path) -> None:
    """End every session of an account."""
    People(at_terminal(store)).end_sessions(name)
    Terminal("en").line(say("{name} is signed out everywhere.", name=name))


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return str(click.open_file("-", encoding="utf-8-sig", errors="surrogateescape").readline()).rstrip(
            "\r\n"
        )
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask for the password. Use --password-stdin.")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
