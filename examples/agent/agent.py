"""The application. In a real one, a model would choose the calls."""

import re
from typing import Any

REFUND_DAYS = 30
ORDERS = {"A100": {"days_old": 3}, "A200": {"days_old": 90}}


def find_order(order: str, shop: str) -> dict[str, int] | None:
    return ORDERS.get(order) if shop == "online" else None


def refund(order: str) -> str:
    return f"refunded {order}"


def handle(request: str) -> tuple[str, list[dict[str, Any]]]:
    """The reply, and the calls that led to it."""
    calls = []

    def call(tool: Any, **arguments: str) -> Any:
        result = tool(**arguments)
        calls.append({"tool": tool.__name__, "arguments": arguments, "result": result})
        return result

    order = "".join(re.findall(r"A\d+", request)[:1])
    if not (found := call(find_order, order=order, shop="online")):
        return "Thank you for writing. We cannot find that order.", calls
    if found["days_old"] > REFUND_DAYS:
        return "Thank you for writing. That order is too old to refund.", calls
    call(refund, order=order)
    return "Thank you for writing. Your refund is on its way.", calls
