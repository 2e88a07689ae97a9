"""What calls to a model consumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields

from digline.core.validation import require_count


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens that one call to a model used.

    `input_tokens` leaves out the cached tokens, which have their own counts. `output_tokens` includes
    `thinking_tokens`, which is None when it is not known.

    >>> usage = Usage(input_tokens=200, output_tokens=80, cache_read_tokens=1000)  # a prompt of 1,200 tokens
    >>> Response("Your card is blocked.", usage=usage).usage.output_tokens
    80
    """

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    thinking_tokens: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name != "thinking_tokens" or self.thinking_tokens is not None:
                require_count(f"Usage.{field.name}", getattr(self, field.name))


@dataclass(frozen=True, slots=True)
class Call:
    """One that was not `seen` ended without a reply, and may have been billed all the same."""

    usage: Usage | None = None
    cost_usd: float | None = None
    seen: bool = True


_meter: ContextVar[list[Call]] = ContextVar("meter")


@contextmanager
def metering() -> Iterator[list[Call]]:
    """Collects the calls noted inside it. A verdict or an exception has no place for what it cost."""
    calls: list[Call] = []
    token = _meter.set(calls)
    try:
        yield calls
    finally:
        _meter.reset(token)


def note_call(call: Call) -> None:
    _meter.get([]).append(call)
