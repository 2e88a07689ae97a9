"""Signing in at the company's identity provider: the authorisation code flow, with PKCE."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    OAuth2Mixin,
    OAuthError,
    OpenIDMixin,
)
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import Role
from digline.host.accounts.sso_accounts import RoleRule, is_overage, roles_from, states
from digline.host.network import is_loopback

_TIMEOUT_SECONDS = 10
_LONGEST_ERROR = 500
_FAILURES = (AuthlibBaseError, JoseError, httpx2.HTTPError, ValueError, RuntimeError)
_log = logging.getLogger("uvicorn.error")


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


class IdentityProvider:
    """It is first asked when somebody signs in, so the server starts while it is down."""

    def __init__(
        self,
        issuer: str,
        client_id: str,
        client_secret: str | None,
        *,
        scope: str,
        claim: str,
        rules: Sequence[RoleRule],
        redirect: str | None,
    ) -> None:
        self.redirect = redirect
        self._claim, self._rules = claim, rules
        local = is_loopback(urlsplit(issuer).hostname or "")
        self._client = _Client(
            FrameworkIntegration("digline"),
            client_id=client_id,
            client_secret=client_secret,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": scope,
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
                "trust_env": not local,  # or a proxy gets the client's secret
            },
        )

    def begin(self, redirect: str) -> dict[str, str]:
        """The `url` for the browser, and the `state`, `nonce` and `code_verifier` to keep meanwhile."""
        with _asking():
            return self._client.create_authorization_url(redirect)

    def finish(
        self, redirect: str, code: str, kept: Mapping[str, str]
    ) -> tuple[Mapping[str, Any], dict[str, Role]]:
        """The claims and the roles, once the ID token's signature, issuer, audience, nonce and times hold."""
        with _asking():
            token = self._client.fetch_access_token(redirect, code=code, code_verifier=kept["code_verifier"])
            if (claims := self._client.parse_id_token(token, nonce=kept["nonce"])) is None:
                raise ValueError("no ID token")
        source = claims if states(claims, self._claim) else self._userinfo(token, claims)
        if not states(source, self._claim):
            raise self._without_groups(is_overage(claims, self._claim) or is_overage(source, self._claim))
        return claims, roles_from(source, self._claim, self._rules)

    def refusal(self, error: str, description: str) -> Forbidden:
        """For an error that the provider sent back in place of a code."""
        return Forbidden(
            say("The identity provider refused the sign-in: {error}", error=_worded(error, description)),
            say("Try again. If it goes on, pass these words to whoever looks after digline."),
        )

    def _userinfo(self, token: Mapping[str, Any], claims: Mapping[str, Any]) -> Mapping[str, Any]:
        """Empty if the provider has none to give. The address that an overage names is never asked."""
        if "userinfo_endpoint" not in self._client.server_metadata:
            return {}
        try:
            # Given the ID token's claims, Authlib refuses an answer about anybody else.
            return self._client.userinfo(token={**token, "userinfo": claims})
        except (*_FAILURES, TypeError) as error:  # TypeError: JSON that is no object
            _log.warning("The userinfo endpoint failed: %r", error)
            return {}

    def _without_groups(self, overage: bool) -> Forbidden:
        if overage:
            return Forbidden(
                say("You are in too many groups for the identity provider to send them."),
                say("Your account is unchanged. Ask for only the groups that digline uses to be sent."),
            )
        return Forbidden(
            say("The identity provider did not send your groups, so your role is not known."),
            say(
                "Your account is unchanged. Ask whoever looks after the provider whether you are in a group, "
                "and whether it sends the claim {claim}.",
                claim=self._claim,
            ),
        )


def _worded(error: str | None, description: str | None) -> str:
    return (f"{description} ({error})" if description else str(error))[:_LONGEST_ERROR]


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        _log.warning("Single sign-on failed: %r", error)
        raise Forbidden(
            say("Signing in with your company account did not work."),
            say("Try again. If it goes on, tell whoever looks after digline: the server's log says why."),
            cause=_worded(error.error, error.description) if isinstance(error, OAuthError) else "",
        ) from None
