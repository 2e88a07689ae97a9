"""One request as a view sees it: who is asking, in which language, and how to answer."""

import hmac
import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from math import ceil
from typing import Any, cast, get_args
from urllib.parse import quote, unquote, urlencode

from starlette.datastructures import URL, FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.refusals import Forbidden, Refusal, unless_refused
from digline.core.roles import ROLE_WORDS
from digline.host.access.projected_view import ProjectedView
from digline.host.runs.latest import DOUBT_WORDS
from digline.report.html import ListPage, render, with_check_names
from digline.report.language import LANGUAGES, preferred_language
from digline.report.wording.case_wording import Section
from digline.server.kept_forms import keep_form
from digline.server.rights import Rights
from digline.server.settings import Settings
from digline.store.people.accounts import Account

PAGE_SIZE = 25
CASE_FILTERS = ("find", "show", "group", "check")  # they go along from a report to its cases, and back
_LIST_PAGES = (*get_args(Section), "runs_page")  # so do the pages that its lists, and the history, were on
INDEX_TIMEOUT_S = 1.0  # seconds for which a list reads runs that the index lacks, before it shows what it has

_SESSION, _VISITOR, _LANGUAGE = "digline_session", "digline_visitor", "digline_language"
_LAST_LANGUAGE = "digline_last_language"  # the last account's, for the page at which it signs in again
_A_YEAR = 365 * 24 * 3600


class RequestContext:
    """It gives a view no way to the store. What a view may read or do, its route hands to it."""

    def __init__(self, request: Request, route_name: str = "") -> None:
        self.request = request
        self.route_name = route_name
        self.form = FormData()
        self.body = b""  # of a POST to the API
        # For the activity log, where the path does not say which run or case a page is about.
        self.shown_run = self.shown_case = ""
        self._settings: Settings = request.app.state.settings
        self.is_operator = self._settings.operator is not None  # the one person at `digline view`
        self.session = request.cookies.get(_SESSION, "")
        self._path: str = request.scope["path"]
        self._query = dict(request.query_params)
        self._visitor = request.cookies.get(_VISITOR) or secrets.token_urlsafe(32)

    @cached_property
    def account(self) -> Account | None:
        return self._settings.accounts.in_session(self.session) if self.session else None

    @cached_property
    def known_account(self) -> Account | None:
        """For the frame of a page, which must also render when the accounts cannot be read."""
        with suppress(Refusal):
            return self.account
        return None

    @cached_property
    def locale(self) -> str:
        account = self.known_account
        saved, last = (self.request.cookies.get(name) for name in (_LANGUAGE, _LAST_LANGUAGE))
        choices = (self.query("language"), self.query("lang"), saved, account.locale if account else last)
        chosen = next((str(choice) for choice in choices if choice in LANGUAGES), None)
        return chosen or preferred_language(self.request.headers.get("accept-language", ""))

    def query(self, name: str) -> str:
        return self._query.get(name, "")

    def take_as_query(self, *fields: str, **others: str) -> None:
        """Make these posted fields part of this page's address, and so of its links."""
        merged = self._query | {name: self.field(name) for name in fields} | others
        self._query = {name: value for name, value in merged.items() if value}

    def stay_on(self, key: str) -> None:
        """Its links to itself then name this run: `latest` may be another when they are followed."""
        if asked := self.request.path_params.get("key"):
            before, _, after = self._path.rpartition(f"/runs/{asked}")
            self._path = f"{before}/runs/{key}{after}"
        else:
            self._query["run"] = key

    def field(self, name: str) -> str:
        return str(self.form.get(name, ""))

    def fields(self, name: str) -> tuple[str, ...]:
        return tuple(map(str, self.form.getlist(name)))

    def number_field(self, name: str) -> int:
        """For a hidden one, which nobody types."""
        if (number := whole_number(self.field(name))) is None:
            raise Refusal(say("The form did not arrive whole."), say("Send it again."))
        return number

    @property
    def csrf_token(self) -> str:
        """Derived from a cookie that no other site can read, so no other site can fill it in."""
        secret = self.session if self.known_account else self._visitor
        return hmac.new(secret.encode(), b"form", "sha256").hexdigest()

    def is_own_form(self) -> bool:
        """Whether it was opened under the present sign-in."""
        from_elsewhere = self.request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return not from_elsewhere and hmac.compare_digest(
            self.field("csrf").encode(), self.csrf_token.encode()
        )

    @property
    def is_from_own_page(self) -> bool:
        """The browser says so, and no page can set this header."""
        return self.request.headers.get("sec-fetch-site") == "same-origin"

    @property
    def came_from(self) -> URL:
        return URL(self.request.headers.get("referer", "") if self.is_from_own_page else "")

    def require_own_page(self) -> None:
        if not self.is_from_own_page:
            raise Forbidden(
                say("This form did not come from this site, or has expired. Nothing was changed."),
                say("Open the page again, and send the form from there."),
            )

    @property
    def is_in_place(self) -> bool:
        """Whether htmx asks, to swap a part of the reply into the page that is open."""
        return self.request.headers.get("hx-request") == "true"

    def url_for(self, name: str, /, **values: object) -> str:
        """A route's URL. The tenant and the suite default to this page's, and the rest is the query."""
        route = self.request.app.state.routes[name]
        here = {key: value for key, value in self.request.path_params.items() if key in ("tenant", "suite")}
        parts = {
            key: quote(
                str(values.pop(key) if key in values else here[key]), safe="/" if key == "path" else ""
            )
            for key in route.param_convertors
        }
        query = urlencode({key: value for key, value in values.items() if value is not None})
        return self.url(route.url_path_for(name, **parts)) + (f"?{query}" if query else "")

    def may_use(self, name: str, tenant: str) -> bool:
        """Whether to offer a link to that route."""
        rights: Rights[object] = self.request.app.state.routes[name].rights
        role = self.known_account and self.known_account.roles.get(tenant)
        return role in rights.allowed and (rights.for_operator or not self.is_operator)

    @property
    def sends_mail(self) -> bool:
        return bool((destinations := self._settings.destinations) and destinations.mail)

    def channels_of(self, tenant: str) -> int:
        return len(destinations.channels_of(tenant)) if (destinations := self._settings.destinations) else 0

    def url(self, path: str) -> str:
        """For a path that was asked for, such as `here`."""
        return self._settings.prefix + path

    @property
    def here(self) -> str:
        """This page's path and query, without the prefix."""
        return self.here_with()

    def varied(self, **changes: object) -> str:
        """This page's URL with some of its query changed, or with None, removed."""
        return self.url(self.here_with(**changes))

    def carrying(self, field: str, *, to: str) -> str:
        """That URL, whose page then gets what was typed in this field."""
        url = URL(to)
        return str(
            url.include_query_params(
                carried=keep_form(unquote(url.path), FormData({field: self.field(field)}))
            )
        )

    def page_number(self, name: str, total: int, size: int = PAGE_SIZE) -> int:
        return max(1, min(whole_number(self.query(name)) or 1, ceil(total / size)))

    def fetched(self, name: str, fetch: Callable[[int, int], tuple[Sequence[Any], int]]) -> ListPage:
        """`fetch` gets a start and a count, and gives those items and how many there are in all."""
        items, total = fetch(((whole_number(self.query(name)) or 1) - 1) * PAGE_SIZE, PAGE_SIZE)
        if total and not items:  # past the last page
            items, total = fetch((self.page_number(name, total) - 1) * PAGE_SIZE, PAGE_SIZE)
        return self.page_of(name, items, total)

    def page_of(self, name: str, items: Sequence[Any], total: int, size: int = PAGE_SIZE) -> ListPage:
        number, count = self.page_number(name, total, size), max(1, ceil(total / size))
        before, after = (
            self.varied(**{name: n}) if 1 <= n <= count else None for n in (number - 1, number + 1)
        )
        return ListPage(items, total, number, count, before, after, asked_for=bool(self.query(name)))

    def paged(self, name: str, items: Sequence[Any], size: int = PAGE_SIZE) -> ListPage:
        start = (self.page_number(name, len(items), size) - 1) * size
        return self.page_of(name, items[start : start + size], len(items), size)

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        shared = {
            "context": self,
            "served": True,
            "paged": self.paged,
            "languages": LANGUAGES,
            "roles": ROLE_WORDS,
            "url_for": self.url_for,
            "now": timestamp(),
            "doubts": DOUBT_WORDS,
            "filters": {name: self.query(name) or None for name in (*CASE_FILTERS, *_LIST_PAGES)},
            "against": "today" if self.query("against") == "today" else None,
        }
        page = render(f"pages/{template}.html", self.locale, **shared, **values)
        suites = values.get("suites", [values.get("suite")])
        response = self.html(with_check_names(page, check_names_for(cast(list[object], suites))), status)
        if self.is_in_place and template == "error":
            # It lacks the part to swap in, so the whole page says why.
            response.headers["HX-Refresh"] = "true"
        return response

    def html(self, page: str | bytes, status: int) -> Response:
        response = HTMLResponse(page, status)
        if not self.known_account:
            self.set_cookie(response, _VISITOR, self._visitor)
        return self._remembering_language(response)

    def redirect(self, url: str, *, session: str | None = None) -> Response:
        """`session` is the secret of one that begins, or empty for one that ends."""
        if self.is_in_place and not self.known_account:  # the session ended under an open page
            typed = self.request.method == "POST"  # then `url` leads back to what was typed
            return Response(
                status_code=401, headers={"HX-Redirect": url} if typed else {"HX-Refresh": "true"}
            )
        response = RedirectResponse(url, 303)
        if session is not None:
            self.set_cookie(response, _SESSION, session, max_age=None if session else 0)
        return self._remembering_language(response)

    def switch_language(self) -> Response:
        return self.redirect(self.varied(language=None, lang=None))

    def here_with(self, **changes: object) -> str:
        query = {name: v for name, v in {**self._query, "carried": None, **changes}.items() if v is not None}
        path = quote(self._path.removeprefix(self._settings.prefix))
        return f"/{path.lstrip('/')}" + (f"?{urlencode(query)}" if query else "")

    def _remembering_language(self, response: Response) -> Response:
        """`language` is a person's own choice. `lang` may be in anyone's link, and holds for one page."""
        if self.query("language") in LANGUAGES:
            self.set_cookie(response, _LANGUAGE, self.query("language"), max_age=_A_YEAR)
        own = self.known_account and self.known_account.locale
        if own and own != self.request.cookies.get(_LAST_LANGUAGE):
            self.set_cookie(response, _LAST_LANGUAGE, own, max_age=_A_YEAR)
        return response

    def set_cookie(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        path, secure = self._settings.prefix or "/", self._settings.secure
        response.set_cookie(name, value, max_age, path=path, secure=secure, httponly=True, samesite="lax")


def check_names_for(suites: Iterable[object]) -> dict[str, str]:
    """Those that were released, for a reader who is shown tokens. If they cannot be read, tokens will do."""
    projected = (suite for suite in suites if isinstance(suite, ProjectedView))
    found = (unless_refused(suite.threads.check_names, []) or {} for suite in projected)
    return {token: name for names in found for token, name in names.items()}


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None


def attachment(content: str | bytes, media_type: str, filename: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def own_page(asked: str) -> str:
    """The page that was asked for, if it is one of ours. A browser reads `//x` and `/\\x` as another host."""
    return asked if re.fullmatch(r"/(?!/)[!-\[\]-~]*", asked) else "/"
