"""Adding up what a run consumed. What is not known stays unknown, and never becomes zero."""

from collections.abc import Sequence
from dataclasses import astuple
from math import fsum

from msgspec.structs import replace

from digline.core.cases import Response
from digline.core.checks.base import is_judged
from digline.core.document.parts import CallTotals, RunUsage, Tokens
from digline.core.limits import at_precision
from digline.run.suite import Suite

NO_CALLS = CallTotals(0, 0, 0.0, every_call_seen=True, every_cost_known=True)
# A call that raised may have been billed all the same.
UNSEEN_CALL = CallTotals(0, 0, 0.0, every_call_seen=False, every_cost_known=True)
# A judge that is a plain function does not say what it spent.
_UNKNOWABLE = CallTotals(0, 0, 0.0)


def spent_on(response: Response) -> CallTotals:
    tokens = Tokens(*astuple(response.usage)) if response.usage else None
    known = response.cost_usd is not None
    return CallTotals(1, int(tokens is not None), float(response.cost_usd or 0), tokens, True, known)


def added(parts: Sequence[CallTotals]) -> CallTotals:
    return CallTotals(
        sum(part.calls for part in parts),
        sum(part.counted for part in parts),
        fsum(part.spent_usd for part in parts),
        _added_tokens([part.tokens for part in parts if part.tokens]),
        all(part.every_call_seen for part in parts),
        all(part.every_cost_known for part in parts),
    )


def run_usage(suite: Suite, target: Sequence[CallTotals]) -> RunUsage:
    total = added(target)
    asks_a_judge = any(map(is_judged, suite.assertions))
    return RunUsage(
        replace(total, spent_usd=at_precision(total.spent_usd)), _UNKNOWABLE if asks_a_judge else NO_CALLS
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
