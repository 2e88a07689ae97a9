"""How is this suite judged?"""

import re
from decimal import Decimal

import msgspec
from starlette.responses import Response

from digline.core.gate.policy import DEFAULT_POLICY, GATES, Overrides, Policy
from digline.core.limits import as_percent
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.owner_acts import OwnerActs
from digline.report.language import Language, language
from digline.report.wording import run_wording
from digline.server.errors import status_of
from digline.server.request_context import RequestContext


def form(context: RequestContext, owner: OwnerActs, refusal: Refusal | None = None) -> Response:
    policy, words = owner.view.policy(), language(context.locale)
    chosen = _as_typed(policy, words)
    if (
        context.form
    ):  # a field that was left alone follows what is in force, which someone else may have changed
        shown = _as_typed(unless_refused(lambda: _shown(context), []) or policy, words)
        chosen |= {name: context.field(name) for name in chosen if context.field(name) != shown[name]}
    return context.render(
        "settings",
        status_of(refusal) if refusal else 200,
        suite=owner.view,
        in_force=run_wording.policy_in_words(policy, words),
        replacing=msgspec.json.encode(policy).decode(),
        chosen=chosen,
        refusal=refusal,
        saved=bool(context.query("saved")) and not context.form,
    )


def submit(context: RequestContext, owner: OwnerActs) -> Response:
    try:
        owner.set_policy(_chosen(context), replacing=_shown(context))
    except Refusal as refusal:
        return form(context, owner, refusal)
    return context.redirect(context.url_for("settings", saved=1))


def _as_typed(policy: Policy, words: Language) -> dict[str, str]:
    return {
        "gate": policy.gate,
        "false_alarms": words.spell(as_percent(policy.false_alarms)),
        "may_lose": words.spell(as_percent(policy.may_lose)),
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


def _shown(context: RequestContext) -> Policy:
    try:
        return msgspec.json.decode(context.field("replacing"), type=Policy)
    except msgspec.DecodeError:
        raise Refusal(say("The form did not arrive whole."), say("Send it again.")) from None


def _share(typed: str) -> float | None:
    """From a percentage as people type it: `10`, `2,5` or `2.5 %`."""
    found = re.fullmatch(r"\s*([0-9]{1,3}(?:[.,][0-9]{1,20})?|[.,][0-9]{1,20})\s*%?\s*", typed)
    return float(Decimal(found[1].replace(",", ".")) / 100) if found else None
