"""Where notifications go. Only whoever starts the server says so, and the addresses hold secrets."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import is_segment

if TYPE_CHECKING:
    from apprise import Apprise

MAIL = "mail"  # the route of every message to a person
_LONGEST_ATTEMPT_S = 60


class Channel(NamedTuple):
    tenant: str
    url: str


@dataclass(frozen=True)
class Destinations:
    """`channels` is by route. They are written to in `locale`."""

    public_url: str
    locale: str
    mail: str | None = field(repr=False)
    channels: dict[str, Channel] = field(repr=False)

    @classmethod
    def given(cls, public_url: str | None, mail: str | None, channels: Iterable[str], locale: str) -> Self:
        """No refusal quotes a URL."""
        if mail:
            _require_mail(mail)
        parsed = list(map(_channel, channels))
        if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", public_url or ""):
            raise Refusal(
                say("A notification has a link, which needs --public-url."),
                say(
                    "Give the address at which people open the dashboard, as in https://digline.example.com."
                ),
            )
        routes = {hashlib.sha256(ascii(each).encode()).hexdigest()[:16]: each for each in parsed}
        return cls((public_url or "").rstrip("/"), locale, mail, routes)

    @property
    def routes(self) -> list[str]:
        return [*([MAIL] if self.mail else ()), *self.channels]

    def channels_of(self, tenant: str) -> list[str]:
        return [route for route, channel in self.channels.items() if channel.tenant == tenant]


def send(url: str, title: str, body: str, *, mail_to: str = "") -> str | None:
    """Returns why it failed, if it did."""
    service = _service(url)
    if mail_to:  # not in the URL, where apprise reads d'angelo@example.com as angelo@example.com
        cast(Any, service[0]).targets = [(False, mail_to)]
    result = service.notify(body, title, body_format="text", timeout=_LONGEST_ATTEMPT_S)
    return None if result else " ".join(entry.message for entry in result.logs()) or "No answer."


def _service(url: str) -> "Apprise":
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise Refusal(
            say("Notifications need the extra notify."), say("In digline's folder: pip install '.[notify]'")
        ) from None
    # Without these, a chat's message would link to apprise's own site and pictures.
    unbranded: dict[str, Any] = {"app_url": "", "image_url_mask": "", "image_url_logo": ""}
    # A redirect turns a POST into a GET, whose success would count as a delivery.
    asset = AppriseAsset(
        app_id="digline", app_desc="digline", async_mode=False, http_redirects=False, **unbranded
    )
    service = Apprise(asset=asset)
    service.add([url])
    return service


def _require_mail(url: str) -> None:
    if len(_service(url)) != 1 or not re.match("mailtos?://", url):
        raise Refusal(
            say("--mail is not the address of a mail server."),
            say(
                "Write it as in: {example}",
                example="mailtos://USER:PASSWORD@example.com?smtp=mail.example.com",
            ),
        )
    if re.search(r"^\w+://[^/?]*/[^?]|[?&](to|cc|bcc)=", url, re.IGNORECASE):
        raise Refusal(
            say("--mail names a recipient, who would get everyone's messages."),
            say("Take the recipient out. For a shared mailbox, use --notify."),
        )


def _channel(text: str) -> Channel:
    tenant, _, url = text.partition("=")
    if len(_service(url)) != 1 or not is_segment(tenant):
        raise Refusal(
            say("--notify is not a tenant and the address of a channel."),
            say("Write it as in: {example}", example="northwind=jsons://hooks.example.com/digline"),
        )
    return Channel(tenant, url)
