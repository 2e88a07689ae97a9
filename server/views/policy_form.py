"""How is this suite judged, who may have it run, and what are they told?"""

import re
from dataclasses import asdict
from decimal import Decimal
from typing import cast

import msgspec
from starlette.responses import Response

from digline.core.limits import as_percent
from digline.core.phrases import say
from digline.core.policy import DEFAULT_POLICY, GATES, Overrides, Policy
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import MOST_A_DAY, HouseSees, Permission, RequestPolicy
from digline.host.access.owner_acts import OwnerActs
from digline.report.language import Language, language
from digline.report.wording import request_wording, run_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, whole_number

Both = tuple[Policy, RequestPolicy]
_DELIVERIES_SHOWN = 10


def form(context: RequestContext, owner: OwnerActs, refusal: Refusal | None = None) -> Response:
    present, words = _present(owner), language(context.locale)
    chosen = _as_typed(present, words)
    # A field that was left alone follows what is in force, which someone else may have changed.
    shown = _as_typed(unless_refused(lambda: _shown(context, present), []) or present, words)
    chosen |= {
        name: context.field(name) for name in chosen if context.form.get(name, shown[name]) != shown[name]
    }
    return context.render(
        "settings",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        in_force=[
            *run_wording.policy_in_words(present[0], words),
            *request_wording.policy_in_words(present[1]),
        ],
        replacing=[msgspec.json.encode(each).decode() for each in present],
        chosen=chosen,
        worker=owner.view.served(),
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
        wanted, shown = _chosen(context), _shown(context, _present(owner))
        owner.set_policies((wanted, _chosen_for_requests(context, shown[1])), replacing=shown)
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
    policy, of_requests = policies
    return {
        "gate": policy.gate,
        "false_alarms": words.spell(as_percent(policy.false_alarms)),
        "may_lose": words.spell(as_percent(policy.may_lose)),
        **{name: str(value) for name, value in asdict(of_requests).items()},
    }


def _chosen(context: RequestContext) -> Policy:
    if context.field("gate") not in GATES:
        raise Refusal(say("Choose which gate decides."))
    if (rate := _share(context.field("false_alarms"))) is None or not 0.000001 <= rate <= 0.5:
        raise Refusal(
            say("The false alarms must be a percentage above 0, and at most 50."),
            say("Write a number, such as 5."),
        )
    if (may_lose := _share(context.field("may_lose"))) is None or may_lose > 1:
        raise Refusal(
            say("The cases that may be lost must be a percentage from 0 to 100."),
            say("Write a number, such as 10."),
        )
    return Overrides(context.field("gate"), rate, may_lose).applied_to(DEFAULT_POLICY)


def _chosen_for_requests(context: RequestContext, shown: RequestPolicy) -> RequestPolicy:
    if "requests" not in context.form:  # a program that knows only the gate's settings
        return shown
    if (limit := whole_number(context.field("daily_limit").strip())) is None or limit > MOST_A_DAY:
        raise Refusal(
            say("The daily limit must be a whole number from 0 to {most}.", most=MOST_A_DAY),
            say("Write a number, such as 50."),
        )
    return RequestPolicy(
        cast(Permission, context.field("requests")), limit, cast(HouseSees, context.field("house_sees"))
    )


def _shown(context: RequestContext, present: Both) -> Both:
    try:
        of_requests = context.field("replacing_requests")
        return (
            msgspec.json.decode(context.field("replacing"), type=Policy),
            msgspec.json.decode(of_requests, type=RequestPolicy) if of_requests else present[1],
        )
    except msgspec.DecodeError:
        raise Refusal(say("The form did not arrive whole."), say("Send it again.")) from None


def _share(typed: str) -> float | None:
    """From a percentage as people type it: `10`, `2,5` or `2.5 %`."""
    found = re.fullmatch(r"\s*([0-9]{1,3}(?:[.,][0-9]{1,20})?|[.,][0-9]{1,20})\s*%?\s*", typed)
    return float(Decimal(found[1].replace(",", ".")) / 100) if found else None
