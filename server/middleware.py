"""What holds for every request and every reply."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from digline.core.phrases import say
from digline.report.language import language, preferred_language
from digline.server.settings import Settings

_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Digline": "1",  # by which static/digline.js tells these replies from a proxy's
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class SecurityMiddleware:
    """Answers only to the names that were allowed, keeps the prefix, and sets the security headers."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._prefix = settings.prefix
        self._hosts = {_bare(name) for name in (*_LOCAL_NAMES, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if path.startswith("/static/"):
                    headers["Cache-Control"] = "no-cache"
            await send(message)

        # A proxy may strip the prefix or pass it on. From here on, it is always there.
        prefixed = f"{scope['path']}/".startswith(f"{self._prefix}/")
        path = (scope["path"].removeprefix(self._prefix) if prefixed else scope["path"]) or "/"
        scope.update(root_path=self._prefix, path=self._prefix + path)

        headers, app = Headers(scope=scope), self._app
        if _bare(headers.get("host", "")) not in self._hosts:
            words = language(preferred_language(headers.get("accept-language", "")))
            refusal = say(
                "This server does not answer to that name. Its operator can add it with --allowed-host."
            )
            app = PlainTextResponse(words(refusal), 400)
        await app(scope, receive, send_with_headers)


def _bare(host: str) -> str:
    """Without its port, or the brackets of an IPv6 address."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()
