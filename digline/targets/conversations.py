"""A case with several turns: one call for each, and one response for them all."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from typing import Any

from digline.core.cases import Case, Response, Variables, folded_name
from digline.core.identity import canonical, canonical_json
from digline.core.outputs import Message, Output, output_kind
from digline.core.usage import Usage
from digline.core.withholding import GIVEN, Withholding, withhold
from digline.targets.retries import CallFailed

TURN = "turn"

_TOOL_KEYS = ("tools", "tool_calls")


@dataclass(frozen=True, slots=True)
class CaseAtTurn(Case):
    """A case at one turn. `history` has the messages so far, each a mapping of `role` and `content`."""

    turn: str = ""
    history: Sequence[Mapping[str, str]] = ()


class _GivenAtTurn(Withholding, CaseAtTurn):
    __slots__ = ()


def turn_variable(case: Case, variables: Collection[str]) -> str | None:
    """The variable that takes each turn: `turn`, or else the only one that the case leaves empty.

    So a suite that asks `question` can be given conversations, and need not change.
    """
    empty = [name for name in variables if case.vars.get(name) in (None, "")]
    return TURN if TURN in variables else empty[0] if len(empty) == 1 else None


def is_turns(variable: str) -> bool:
    return folded_name(variable) == "turns"


def at_turn(case: Case, turn: str, history: Sequence[Message] = (), place: str | None = None) -> CaseAtTurn:
    names = GIVEN if isinstance(case, Withholding) else [field.name for field in fields(Case)]
    own: dict[str, Any] = {name: getattr(case, name) for name in names}
    own |= {"turn": turn, "history": canonical(history)}
    if place:
        own["vars"] = Variables({**case.vars, place: turn})
    return withhold(_GivenAtTurn(**own)) if isinstance(case, Withholding) else CaseAtTurn(**own)


def converse(turns: Sequence[str], ask: Callable[[str, Sequence[Message]], Response]) -> Response:
    """Ask each turn. Return the last answer, with the exchange as input, all costs and the longest wait."""
    exchange: list[Message] = []
    replies: list[Response] = []
    for turn in turns:
        if replies:
            exchange.append(Message("assistant", _message_text(replies[-1].output)))
        replies.append(ask(turn, tuple(exchange)))
        exchange.append(Message("user", turn))
    costs, usages = [each.cost_usd for each in replies], [each.usage for each in replies]
    return Response(
        replies[-1].output,
        json.dumps(canonical(exchange), ensure_ascii=False),
        None if None in costs else sum(filter(None, costs)),
        max((each.latency_ms for each in replies if each.latency_ms is not None), default=None),
        None if None in usages else _total(list(filter(None, usages))),
        {key: value for key, value in replies[-1].metadata.items() if key not in _TOOL_KEYS}
        | _tools(replies),
        list(dict.fromkeys(passage for each in replies for passage in each.context)),
    )


def _message_text(output: Output) -> str:
    """An answer as the text of a message. Of a whole conversation, that is its last message."""
    if isinstance(output, str):
        return output
    if output_kind(output) is None:
        raise CallFailed("an earlier turn got no answer")
    last = output[-1] if isinstance(output, Sequence) and output else None
    return last.content if isinstance(last, Message) else canonical_json(output)


def _total(usages: Sequence[Usage]) -> Usage:
    counts = zip(*map(astuple, usages), strict=True)
    totals: list[Any] = [None if None in each else sum(each) for each in counts]
    return Usage(*totals)


def _tools(replies: Sequence[Response]) -> dict[str, list[object]]:
    """The tool calls of every turn, or none if a turn did not report them: a part could pass for all."""
    return {
        key: [call for each in replies for call in each.metadata[key]]
        for key in _TOOL_KEYS
        if all(isinstance(each.metadata.get(key), list) for each in replies)
    }
