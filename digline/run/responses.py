"""An answer as it is stored, and back again."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from digline.core.cases import Response
from digline.core.document.parts import RecordedResponse, RecordedToolCall
from digline.core.identity import as_text, canonical
from digline.core.outputs import Message, Output, output_kind
from digline.core.usage import Usage
from digline.run.totals import tokens_of

LONGEST_RECORDED = 65_536
_NOT_REPORTED = "not_reported"


def record(response: Response) -> RecordedResponse:
    output, calls = as_text(response.output), response.metadata.get("tool_calls")
    if not isinstance(calls, list | tuple):
        calls = response.metadata.get("tools")
    asked = None if response.input is None else as_text(response.input)
    tool_calls = tuple(map(_record_call, calls)) if isinstance(calls, list | tuple) else None
    measured: dict[str, Any] = {
        "cost_usd": canonical(response.cost_usd),
        "latency_ms": canonical(response.latency_ms),
        "usage": tokens_of(response.usage),
    }
    of_calls = sum(len(call.arguments or "") + len(call.result or "") for call in tool_calls or ())
    if max(len(output), len(asked or ""), of_calls) > LONGEST_RECORDED:
        # Cut short, it could be judged again as if it were whole.
        return RecordedResponse(oversize=True, **measured)
    kind = output_kind(response.output)
    return RecordedResponse(output, kind, asked, tool_calls=tool_calls, **measured)


def restore(recorded: RecordedResponse) -> Response | None:
    """None when the answer itself was not kept."""
    if recorded.output is None:
        return None
    output: Output = recorded.output
    if recorded.kind == "structured":
        output = json.loads(recorded.output)
    elif recorded.kind == "conversation":
        output = [Message(**turn) for turn in json.loads(recorded.output)]
    metadata: dict[str, Any] = {}
    if recorded.tool_calls is not None:
        metadata["tools"] = [call.tool for call in recorded.tool_calls]
        metadata["tool_calls"] = [msgspec.structs.asdict(call) for call in recorded.tool_calls]
    usage = Usage(*msgspec.structs.astuple(recorded.usage)) if recorded.usage else None
    return Response(output, recorded.input, recorded.cost_usd, recorded.latency_ms, usage, metadata)


def _record_call(call: object) -> RecordedToolCall:
    """The document has a closed set of words for a status or an absence, and keeps no other."""
    given: Mapping[str, object] = call if isinstance(call, Mapping) else {}
    if isinstance(call, str):
        given = {"tool": call, "status": None, "result_absence": _NOT_REPORTED}
    tool, arguments, result = (
        None if given.get(k) is None else as_text(given[k]) for k in ("tool", "arguments", "result")
    )
    status = next(
        (known for known in ("success", "error") if known == given.get("status", "success")), _NOT_REPORTED
    )
    absence = next(
        (known for known in (_NOT_REPORTED, "not_recorded") if known == given.get("result_absence")), None
    )
    return RecordedToolCall(
        tool or None,
        None if tool else _NOT_REPORTED,
        arguments,
        status,
        result,
        absence if result is None else None,
    )
