"""The flags that let people sign in at their company's identity provider."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.accounts.sso_accounts import RoleRule
from digline.host.network import require_private_channel

SECRET_VARIABLE = "DIGLINE_OIDC_CLIENT_SECRET"


def single_sign_on(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command a `provider`, or None."""

    @click.option(
        "--oidc-issuer", "issuer", metavar="URL", help="Let people sign in at this OpenID provider."
    )
    @click.option(
        "--oidc-client-id", "client_id", metavar="ID", help=f"Its secret goes in {SECRET_VARIABLE}."
    )
    @click.option(
        "--oidc-role",
        "rules",
        metavar="VALUE=TENANT:ROLE",
        multiple=True,
        help="The role for a value of the claim.",
    )
    @click.option(
        "--oidc-claim", "claim", default="groups", show_default=True, help="The claim that gives roles."
    )
    @click.option(
        "--oidc-scope", "scope", default="openid profile email", show_default=True, help="What to ask for."
    )
    @click.option("--oidc-redirect", "redirect", metavar="URL", help="/sso/callback as browsers reach it.")
    @wraps(command)
    def with_provider(
        issuer: str | None,
        client_id: str | None,
        rules: tuple[str, ...],
        claim: str,
        scope: str,
        redirect: str | None,
        **others: Any,
    ) -> Any:
        if not (issuer or client_id or rules):
            return command(provider=None, **others)
        if not (issuer and client_id and rules):
            raise click.UsageError("--oidc-issuer, --oidc-client-id and --oidc-role go together.")
        try:
            from digline.server.oidc import IdentityProvider
        except ImportError:
            raise Refusal(
                say("Single sign-on needs the extra oidc."), say("In digline's folder: pip install '.[oidc]'")
            ) from None
        provider = IdentityProvider(
            require_private_channel("--oidc-issuer", issuer),
            client_id,
            os.environ.get(SECRET_VARIABLE),
            scope=" ".join(dict.fromkeys(["openid", *scope.split()])),
            claim=claim,
            rules=[RoleRule.parse(rule) for rule in rules],
            redirect=redirect,
        )
        return command(provider=provider, **others)

    return with_provider
