"""What do I want to be told by e-mail?"""

from starlette.responses import Response

from digline.core.refusals import Refusal
from digline.host.notifications.own_subscription import OwnSubscription
from digline.server.errors import status_of
from digline.server.request_context import RequestContext


def form(context: RequestContext, own: OwnSubscription, refusal: Refusal | None = None) -> Response:
    address, locale, interests = _typed(context) if context.form else own.present(context.locale)
    return context.render(
        "subscription",
        status_of(refusal) if refusal else 200,
        tenant=own.tenant,
        address=address,
        written_in=locale,
        interests=interests,
        saved=bool(context.query("saved")) and not context.form,
        refusal=refusal,
    )


def submit(context: RequestContext, own: OwnSubscription) -> Response:
    try:
        own.change(*_typed(context))
    except Refusal as refusal:
        return form(context, own, refusal)
    return context.redirect(context.url_for("subscription", saved=1))


def _typed(context: RequestContext) -> tuple[str, str, tuple[str, ...]]:
    return context.field("address"), context.field("locale"), context.fields("interest")
