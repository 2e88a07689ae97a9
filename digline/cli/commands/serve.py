"""Commands that serve the dashboard."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digline.cli import options
from digline.cli.single_sign_on import single_sign_on
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.accounts.operator import local_operator
from digline.host.accounts.people import accounts_of
from digline.host.notifications.destinations import Destinations
from digline.host.privacy.projections import close_baselines
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import open_workspace
from digline.server.listener import DEFAULT_PORT, LOOPBACK, Listener
from digline.server.settings import Settings
from digline.store.people.accounts import ApiTokens

if TYPE_CHECKING:
    from digline.server.oidc import IdentityProvider

PORT = click.IntRange(0, 65535)
_address = options.stacked(
    click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on."),
    click.option("--port", type=PORT, default=DEFAULT_PORT, show_default=True, help="0 takes any free port."),
    options.locale_option(),
)


@click.command()
@options.in_store
@_address
@click.option(
    "--root-path", default="", metavar="/PREFIX", help="The sub-path at which a proxy serves the pages."
)
@click.option(
    "--allowed-host", metavar="NAME", multiple=True, help="A name by which people reach the server."
)
@click.option("--tls-cert", type=options.EXISTING_FILE, help="Serve HTTPS with this certificate.")
@click.option("--tls-key", type=options.EXISTING_FILE, help="The certificate's private key.")
@click.option("--behind-proxy", is_flag=True, help="A proxy in front of the server provides HTTPS.")
@click.option(
    "--public-url", metavar="URL", help="Where people open the dashboard, for links in notifications."
)
@click.option("--mail", metavar="URL", envvar="DIGLINE_MAIL", help="The mail server, as a URL of apprise's.")
@click.option(
    "--notify",
    metavar="TENANT=URL",
    multiple=True,
    envvar="DIGLINE_NOTIFY",
    help="A tenant's chat or webhook.",
)
@single_sign_on
def serve(
    root: Path,
    store: Path,
    host: str,
    port: int,
    terminal: Terminal,
    root_path: str,
    allowed_host: tuple[str, ...],
    tls_cert: Path | None,
    tls_key: Path | None,
    behind_proxy: bool,
    public_url: str | None,
    mail: str | None,
    notify: tuple[str, ...],
    provider: "IdentityProvider | None",
) -> None:
    """Serve the dashboard. It needs no suite, and runs none."""
    accounts = accounts_of(store)
    destinations = Destinations.given(public_url, mail, notify, terminal.locale) if mail or notify else None
    for channel in destinations.channels.values() if destinations else ():
        options.warn_if_empty(terminal, store, channel.tenant)
    if not (accounts.all() or provider or ApiTokens(accounts).all()):
        raise Refusal(
            say("The store at {path} has no account, so nobody could sign in.", path=str(store)),
            say(
                "Add one with: digline user add NAME --role owner --tenant TENANT --store {path}",
                path=str(store),
            ),
        )
    with Listener(host, port, tls_cert=tls_cert, tls_key=tls_key, behind_proxy=behind_proxy) as listener:
        settings = Settings(
            store,
            accounts,
            root_path,
            (host, *allowed_host),
            listener.secure,
            provider=provider,
            destinations=destinations,
        )
        if provider:  # otherwise the first account did it
            terminal.warn(close_baselines(store))
        announce(terminal, f"{listener.url}{settings.prefix}/")
        listener.serve(settings)


@click.command()
@options.on_suite
@_address
@click.option("--allow-promote", is_flag=True, help="Also offer the form that approves a baseline.")
def view(suite_options: SuiteOptions, host: str, port: int, terminal: Terminal, allow_promote: bool) -> None:
    """Open the dashboard for yourself, on this machine, with no account."""
    tenant = open_workspace(suite_options).stored.tenant
    with (
        Listener(host, port) as listener,
        local_operator(tenant, "owner" if allow_promote else "reader") as operator,
    ):
        announce(terminal, f"{listener.url}/login/{operator.ticket}")
        terminal.line(say("The link signs you in, and works once."))
        listener.serve(
            Settings(suite_options.store, operator.accounts, allowed_hosts=(host,), operator=operator)
        )


def announce(terminal: Terminal, url: str) -> None:
    terminal.line(say("Open {url} and stop the server with Ctrl-C.", url=url), colour="green", bold=True)
