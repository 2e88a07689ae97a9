"""How is this suite judged, who may have it run, and what are they told?"""

from dataclasses import replace

import msgspec
from starlette.responses import Response

from digline.core.phrases import say
from digline.core.policy import Policy, RequestPolicy, S
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.owner_acts import OwnerActs
from digline.report.language import Language, language
from digline.server.errors import status_of
from digline.server.request_context import RequestContext

Both = tuple[Policy, RequestPolicy]
_DELIVERIES_SHOWN = 10


def form(context: RequestContext, owner: OwnerActs, refusal: Refusal | None = None) -> Response:
    present, words = _present(owner), language(context.locale)
    chosen = _as_typed(present, words)
    # A field that was left alone follows what is in force, which someone else may have changed.
    shown = _as_typed(unless_refused(lambda: _shown(context), []) or present, words)
    chosen |= {
        name: context.field(name) for name in chosen if context.form.get(name, shown[name]) != shown[name]
    }
    return context.render(
        "settings",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        policies=present,
        replacing=[msgspec.json.encode(each).decode() for each in present],
        chosen=chosen,
        worker=owner.view.served(),
        bound=owner.view.bound(),
        check_names=(names := unless_refused(owner.check_names, faults := list[Refusal]()) or []),
        ticked=_ticked(context, {each.token for each in names if each.released}),
        deliveries=unless_refused(lambda: owner.deliveries(_DELIVERIES_SHOWN), faults) or [],
        tested=context.field("act") == "test" and context.request.method == "POST" and not refusal,
        faults=faults,
        refusal=refusal,
        saved=bool(context.query("saved")) and not context.form,
    )


def submit(context: RequestContext, owner: OwnerActs) -> Response:
    try:
        if context.field("act") == "test":
            return _send_test_message(context, owner)
        shown = _shown(context)
        owner.set_policies((_chosen(context, shown[0]), _chosen(context, shown[1])), replacing=shown)
        ticked, released = set(context.fields("check_name")), set(context.field("released").split())
        owner.release_names(adding=ticked - released, removing=released - ticked)
    except Refusal as refusal:
        return form(context, owner, refusal)
    return context.redirect(context.url_for("settings", saved=1))


def _send_test_message(context: RequestContext, owner: OwnerActs) -> Response:
    """The page comes back as it was filled in, and unsaved."""
    if not (context.channels_of(owner.view.tenant) or (context.sends_mail and owner.has_address())):
        raise Refusal(
            say("There is nowhere to send a test message."),
            say("Give your e-mail address under Notifications."),
        )
    owner.send_test_message()
    return form(context, owner)


def _ticked(context: RequestContext, released: set[str]) -> set[str]:
    ticked, shown = set(context.fields("check_name")), set(context.field("released").split())
    return (released | (ticked - shown)) - (shown - ticked)


def _present(owner: OwnerActs) -> Both:
    return owner.view.policy(), owner.view.requests().policy


def _as_typed(policies: Both, words: Language) -> dict[str, str]:
    return {
        name: words.spell(each.typed(getattr(policy, name)))
        for policy in policies
        for name, each in policy.declared().items()
    }


def _chosen(context: RequestContext, shown: S) -> S:
    """A page that was opened before an upgrade may lack a field."""
    sent = {name: each for name, each in shown.declared().items() if name in context.form}
    chosen = replace(shown, **{name: each.from_typed(context.field(name)) for name, each in sent.items()})
    for name, risk in chosen.new_risks(shown).items():
        if name not in context.fields("risk"):
            raise Refusal(risk, say("Tick the box beside that choice to accept this. Nothing was saved."))
    return chosen


def _shown(context: RequestContext) -> Both:
    try:
        return (
            msgspec.json.decode(context.field("replacing"), type=Policy),
            msgspec.json.decode(context.field("replacing_requests"), type=RequestPolicy),
        )
    except msgspec.DecodeError:
        raise Refusal(say("The form did not arrive whole."), say("Send it again.")) from None
