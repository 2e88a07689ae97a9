"""Adding up what a run consumed. What is not known stays unknown, and never becomes zero."""

from collections.abc import Sequence
from math import fsum
from operator import attrgetter

from msgspec.structs import replace

from digline.core.checks.base import is_judged
from digline.core.document.parts import CallTotals, RunUsage, Tokens
from digline.core.limits import at_precision
from digline.core.usage import Call, Usage
from digline.run.suite import Suite
from digline.run.system_under_test import judge_of

NO_CALLS = CallTotals(0, 0, 0.0, every_call_seen=True, every_cost_known=True)
_UNSEEN_CALL = CallTotals(0, 0, 0.0, every_call_seen=False, every_cost_known=True)
_COUNTS = attrgetter(*Tokens.__struct_fields__)


def spent_on(calls: Sequence[Call]) -> CallTotals:
    parts = [_totals(call) for call in calls]
    return parts[0] if len(parts) == 1 else _added(parts) if parts else NO_CALLS


def run_usage(suite: Suite, target: Sequence[CallTotals], judges: Sequence[CallTotals]) -> RunUsage:
    on_target, on_judges = (
        replace(total, spent_usd=at_precision(total.spent_usd)) for total in map(_added, (target, judges))
    )
    # A judge that is a plain function does not say what it spent.
    if not all(getattr(judge_of(check), "METERED", False) for check in filter(is_judged, suite.assertions)):
        on_judges = replace(on_judges, every_call_seen=None, every_cost_known=None)
    return RunUsage(on_target, on_judges)


def tokens_of(usage: Usage | None) -> Tokens | None:
    return Tokens(*_COUNTS(usage)) if usage else None


def _totals(call: Call) -> CallTotals:
    if not call.seen:
        return _UNSEEN_CALL
    counted, known = int(call.usage is not None), call.cost_usd is not None
    return CallTotals(1, counted, float(call.cost_usd or 0), tokens_of(call.usage), True, known)


def _added(parts: Sequence[CallTotals]) -> CallTotals:
    return CallTotals(
        sum(part.calls for part in parts),
        sum(part.counted for part in parts),
        fsum(part.spent_usd for part in parts),
        _added_tokens([part.tokens for part in parts if part.tokens]),
        all(part.every_call_seen for part in parts),
        all(part.every_cost_known for part in parts),
    )


def _added_tokens(parts: Sequence[Tokens]) -> Tokens | None:
    if not parts:
        return None
    thinking = [part.thinking_tokens for part in parts if part.thinking_tokens is not None]
    return Tokens(
        sum(part.input_tokens for part in parts),
        sum(part.output_tokens for part in parts),
        sum(part.cache_read_tokens for part in parts),
        sum(part.cache_write_tokens for part in parts),
        sum(thinking) if len(thinking) == len(parts) else None,
    )


def more_usage(usage: RunUsage, target: Sequence[CallTotals], judges: Sequence[CallTotals]) -> RunUsage:
    """What was not known of the earlier calls stays unknown."""

    def plus(earlier: CallTotals, more: Sequence[CallTotals]) -> CallTotals:
        total = _added([earlier, *more])
        unknown = {
            name: None for name in ("every_call_seen", "every_cost_known") if getattr(earlier, name) is None
        }
        return replace(total, spent_usd=at_precision(total.spent_usd), **unknown)

    return RunUsage(plus(usage.target, target), plus(usage.judge, judges))
