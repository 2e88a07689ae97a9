"""Reading a service's reply, which is one JSON value or a stream of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from digline.core.identity import canonical_json
from digline.core.outputs import Message, parse_json
from digline.targets.dotted_paths import follow
from digline.targets.retries import CallFailed

if TYPE_CHECKING:
    import httpx2

_EVENTS = "text/event-stream"
_LINES = ("application/x-ndjson", "application/jsonl")
_PASSAGE_KEYS = ("text", "content", "page_content")
_STREAM_FAILED = "the stream reported an error"


@dataclass(frozen=True, slots=True)
class ServiceReply:
    """The JSON values of a reply: one, unless it was streamed."""

    parts: Sequence[Any]

    def last(self, path: str | None) -> Any:
        """The last value at a path, for what a stream states once or as a running total."""
        return pieces[-1] if path and (pieces := self._pieces(path)) else None

    def joined(self, path: str | None) -> Any:
        """The values at a path joined together, for text and lists, which a stream sends piece by piece."""
        pieces = self._pieces(path) if path else []
        if len(pieces) < 2:
            return pieces[0] if pieces else None
        if all(isinstance(piece, str) for piece in pieces):
            # A server that cuts by UTF-16 units may send an emoji in two halves.
            return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if all(isinstance(piece, list) for piece in pieces):
            return [item for piece in pieces for item in piece]
        raise CallFailed(f"the stream has several values at {path}, and they are not text or lists")

    def answer(self, path: str, *, called_tools: bool) -> Any:
        """The answer at a path. Beside tool calls there may be no text at all."""
        try:
            output = self.joined(path)
        except LookupError:
            # Only the last step may be absent: a path to nowhere would pass every check on what is not said.
            outer = path.rpartition(".")[0]
            if not (called_tools and isinstance(self.last(outer) if outer else self.parts[-1], Mapping)):
                raise
            output = None
        if output is None and called_tools:
            return ""
        if isinstance(output, list) and all(map(_is_turn, output)):
            return [Message(turn["role"], turn["content"]) for turn in output]
        return output

    def passages(self, path: str | None) -> list[str]:
        """The retrieved passages. An object gives its text under a usual name, or else its JSON."""
        found = self.joined(path) or []
        return [_passage(each) for each in (found if isinstance(found, list) else [found])]

    def _pieces(self, path: str) -> list[Any]:
        found = []
        for part in self.parts:
            with suppress(LookupError):
                found.append(follow(part, path))
        if not found:
            raise LookupError(f"the reply has nothing at {path}")
        return [piece for piece in found if piece is not None]


def read_reply(reply: "httpx2.Response") -> ServiceReply:
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == _EVENTS:
        parts = list(_events(reply))
    elif kind in _LINES:
        parts = [parse_json(line) for line in reply.content.splitlines() if line.strip()]
    else:
        return ServiceReply([parse_json(reply.content)])
    # The status was sent before the failure, and half an answer must not be judged.
    if any(isinstance(part, dict) and (part.get("error") or part.get("type") == "error") for part in parts):
        raise CallFailed(_STREAM_FAILED)
    return ServiceReply(parts)


def _events(reply: "httpx2.Response") -> Iterator[Any]:
    import httpx2

    # Without the blank line, the parser would drop a last event that was cut short.
    text = reply.content.decode("utf-8-sig") + "\n\n"
    ended = httpx2.Response(200, headers={"content-type": _EVENTS}, text=text, request=reply.request)
    for event in httpx2.EventSource(ended, max_event_size=None):
        data = event.data.strip()
        if event.event == "error":
            raise CallFailed(_STREAM_FAILED)
        # Pings and end marks have a name of their own, and any word as their data.
        if data not in ("", "[DONE]") and (event.event == "message" or data.startswith(("{", "["))):
            yield parse_json(data)


def _is_turn(item: object) -> bool:
    return isinstance(item, dict) and all(isinstance(item.get(key), str) for key in ("role", "content"))


def _passage(item: object) -> str:
    texts = (item.get(key) for key in _PASSAGE_KEYS) if isinstance(item, dict) else [item]
    return next((text for text in texts if isinstance(text, str)), None) or canonical_json(item)
