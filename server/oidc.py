"""Signing in at the company's identity provider: the authorisation code flow, with PKCE."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import Role
from digline.host.accounts.sso_accounts import RoleRule, roles_from

_TIMEOUT_SECONDS = 10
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
        self._client = _Client(
            FrameworkIntegration("digline"),
            client_id=client_id,
            client_secret=client_secret,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": _TIMEOUT_SECONDS},
        )

    def begin(self, redirect: str) -> dict[str, str]:
        """The `url` for the browser, and the `state`, `nonce` and `code_verifier` to keep meanwhile."""
        with _asking():
            return self._client.create_authorization_url(redirect)

    def finish(self, redirect: str, code: str, kept: Mapping[str, str]) -> Mapping[str, Any]:
        """The claims of the ID token, once its signature, issuer, audience, nonce and times are verified."""
        with _asking():
            token = self._client.fetch_access_token(redirect, code=code, code_verifier=kept["code_verifier"])
            if (claims := self._client.parse_id_token(token, nonce=kept["nonce"])) is None:
                raise ValueError("no ID token")
            return claims

    def roles(self, claims: Mapping[str, Any]) -> dict[str, Role]:
        return roles_from(claims, self._claim, self._rules)


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError, httpx2.HTTPError, ValueError, RuntimeError) as error:
        _log.warning("Single sign-on failed: %r", error)
        raise Forbidden(
            say("Signing in with your company account did not work."),
            say("Try again. If it goes on, tell whoever looks after digline: the server's log says why."),
        ) from None
