"""Around every view: who is asking, whether they may, whether the form is theirs, and the log."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from digline.core.phrases import say
from digline.core.refusals import Forbidden
from digline.core.roles import SEE_NAMES
from digline.host.access.admission import not_allowed
from digline.host.accounts.api_tokens import valid_token
from digline.host.activity import Actor
from digline.server.double_clicks import answered_once
from digline.server.errors import Unauthorised, failure_page, failure_reply
from digline.server.forms import FileLimit, read_body, read_form, read_strangers_form
from digline.server.kept_forms import keep_form, kept_form, note_sent, was_sent
from digline.server.readings import Logs, Shows, record_shown
from digline.server.request_context import RequestContext
from digline.server.rights import Rights
from digline.server.settings import Settings
from digline.store.people.accounts import ApiToken

T = TypeVar("T")


class DeclaredRoute(Route):
    """`view` must take what `rights` hands over, and the type checker holds it to that."""

    def __init__(
        self,
        name: str,
        method: Literal["GET", "POST"],
        path: str,
        view: Callable[[RequestContext, T], Response],
        rights: Rights[T],
        logs: Logs,
        *,
        takes_file: FileLimit | None = None,
        at_once: bool = False,
    ) -> None:
        """A public view that reads nothing can answer `at_once`, without waiting for one of the threads."""
        super().__init__(path, self._respond, methods=[method], name=name)
        self.method = method
        self.rights: Rights[object] = rights
        self.logs = logs
        self._view: Callable[[RequestContext, Any], Response] = view
        self._takes_file, self._at_once = takes_file, at_once

    async def _respond(self, request: Request) -> Response:
        context = RequestContext(request, self.name)
        if self._at_once:
            return self._view(context, request.app.state.settings)
        try:
            if self.method == "GET" and context.query("language"):
                return await run_in_threadpool(context.switch_language)
            answer = await run_in_threadpool(self._admit, context, request.app.state.settings)
            if answer is None:
                return await self._to_sign_in(context)
            if isinstance(answer, Response):
                return answer
            if self.method == "POST":  # only now, so that a stranger cannot have a file read
                return await self._receive(context, answer)
            if was_sent(context.query("kept")):
                return context.redirect(context.varied(kept=None))
            if secret := context.query("kept") or context.query("carried"):
                kept = kept_form(request.url.path, secret)
                context.form = kept if _may_have_back(context, kept) else context.form
            return await run_in_threadpool(answer)
        except Exception as error:
            failure = failure_reply if self.rights.sign_in == "token" else failure_page
            return await run_in_threadpool(failure, context, error)
        finally:
            await context.form.close()

    async def _receive(self, context: RequestContext, answer: Callable[[], Response]) -> Response:
        if self.rights.sign_in == "token":  # no browser adds one by itself, so no other site can send this
            context.body = await read_body(context.request)
            return await run_in_threadpool(answer)
        context.form = await read_form(context.request, with_file=self._takes_file)
        return await run_in_threadpool(self._post, context, answer)

    def _post(self, context: RequestContext, answer: Callable[[], Response]) -> Response:
        if not context.is_own_form():
            context.require_own_page()
            # It was opened under an earlier sign-in. Only a search goes through unchecked.
            if self._keeps_forms and ("house" not in self.rights.allowed or "typed_by" in context.form):
                return context.redirect(context.url(self._with_form_kept(context)))
        if self._keeps_forms and context.is_from_own_page and not context.is_in_place:
            return answered_once(context, partial(_sending, context, answer))
        return answer()

    @property
    def _keeps_forms(self) -> bool:
        """Not those for signing in or out, or for one's own password."""
        return bool(self.rights.allowed)

    def _with_form_kept(self, context: RequestContext) -> str:
        return context.here_with(kept=keep_form(context.request.url.path, context.form))

    async def _to_sign_in(self, context: RequestContext) -> Response:
        back = context.here
        if self.name == "logout":
            back = "/"
        elif self.method == "POST" and self._keeps_forms and context.is_from_own_page:
            context.form = await read_strangers_form(context.request)
            back = self._with_form_kept(context)
        elif self.method == "POST" and self.name == "password":
            back = context.here_with(kept="nothing")
        elif PurePosixPath(self.path).suffix:
            # A file alone would leave the sign-in page on the screen.
            back = f"/?{urlencode({'download': back})}"
        return context.redirect(context.url_for("login", next=back))

    def _admit(self, context: RequestContext, settings: Settings) -> Response | Callable[[], Response] | None:
        """The view with all that it may have, or None for someone who has to sign in."""
        rights, path = self.rights, context.request.path_params
        if rights.sign_in == "none":
            return partial(self._view, context, rights.hand(settings, None, path))

        held: set[object]
        if rights.sign_in == "token":
            token = _bearer(context, settings)
            handed, name, held = rights.hand(settings, token, path), f"token:{token.id}", {*token.rights}
        elif account := context.account:
            if account.must_choose_password and self.name not in ("password", "logout"):
                return context.redirect(
                    context.url_for("password", next=None if context.here == "/" else context.here)
                )
            handed, name = rights.hand(settings, account, path), account.name
            held = {account.roles.get(path.get("tenant", ""))}
        else:
            return None

        if rights.allowed and rights.allowed.isdisjoint(held):
            raise not_allowed()
        if context.is_operator and not rights.for_operator:
            raise Forbidden(say("This needs an account."), say("Use a terminal, or: digline serve"))
        return partial(self._answer, context, Actor(settings.store, name), handed)

    def _answer(self, context: RequestContext, actor: Actor, handed: object) -> Response:
        response = self._view(context, handed)
        # `digline view` keeps no accounts, and whoever runs it can read the files.
        if isinstance(self.logs, Shows) and response.status_code == 200 and not context.is_operator:
            record_shown(self.logs, context, actor, handed)
        return response


def _may_have_back(context: RequestContext, kept: FormData) -> bool:
    """Whoever signs in next at that browser may be from the house, and what was typed may be a name.

    A form that the house can fill in says whose it is, and goes back to that account alone.
    """
    if (account := context.known_account) is None:
        return False
    if "typed_by" in kept:
        return kept["typed_by"] == account.name
    return account.roles.get(context.request.path_params.get("tenant", "")) in SEE_NAMES


def _bearer(context: RequestContext, settings: Settings) -> ApiToken:
    scheme, _, secret = context.request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (token := valid_token(settings.accounts, secret.strip())):
        return token
    raise Unauthorised(
        say("The API token is missing, wrong, expired or revoked."),
        say("Ask the owner of the data for a new one."),
    )


def _sending(context: RequestContext, answer: Callable[[], Response]) -> Response:
    """Going back to the page of a kept form must not offer it a second time."""
    response, came_from = answer(), context.came_from
    if response.status_code < 400:
        note_sent(came_from.path, QueryParams(came_from.query).get("kept", ""))
    return response
