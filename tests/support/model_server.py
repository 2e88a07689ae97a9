"""A server on loopback that speaks the wire formats of the three providers, and answers from a script."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Nothing may look for real credentials, or for a vendor's host.
ENVIRONMENT = {
    "OPENAI_API_KEY": "dummy-key",
    "ANTHROPIC_API_KEY": "dummy-key",
    "AWS_ACCESS_KEY_ID": "dummy-id",
    "AWS_SECRET_ACCESS_KEY": "dummy-key",
    "AWS_DEFAULT_REGION": "eu-south-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@dataclass
class Raw:
    """A reply as it is sent. A status of 0 drops the connection, and `stall` holds it open."""

    status: int = 200
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    stall: bool = False


@dataclass
class Says:
    """A completion, in whichever format was asked for. `stop` is the provider's own word."""

    text: str | None = "yes"
    stop: str | None = None
    calls: tuple = ()
    fresh: int = 100
    cached: int = 0
    model: str = "m-2026"

    def openai(self):
        calls = [
            {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for name, arguments in self.calls
        ]
        message = {"role": "assistant", "content": self.text, "tool_calls": calls or None}
        stop = self.stop or ("tool_calls" if calls else "stop")
        return {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": self.fresh + self.cached,
                "completion_tokens": 5,
                "total_tokens": self.fresh + self.cached + 5,
                "prompt_tokens_details": {"cached_tokens": self.cached},
            },
        }

    def anthropic(self):
        thinking = [{"type": "thinking", "thinking": "hm", "signature": "s"}]
        text = [] if self.text is None else [{"type": "text", "text": self.text}]
        calls = [{"type": "tool_use", "id": "c", "name": name, "input": given} for name, given in self.calls]
        return {
            "id": "r",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": thinking + text + calls,
            "stop_reason": self.stop or ("tool_use" if calls else "end_turn"),
            "usage": {
                "input_tokens": self.fresh,
                "output_tokens": 5,
                "cache_read_input_tokens": self.cached,
                "cache_creation_input_tokens": None,
            },
        }

    def bedrock(self):
        thinking = [{"reasoningContent": {"reasoningText": {"text": "hm"}}}]
        text = [] if self.text is None else [{"text": self.text}]
        calls = [{"toolUse": {"toolUseId": "c", "name": name, "input": given}} for name, given in self.calls]
        return {
            "output": {"message": {"role": "assistant", "content": thinking + text + calls}},
            "stopReason": self.stop or ("tool_use" if calls else "end_turn"),
            "usage": {"inputTokens": self.fresh, "outputTokens": 5, "cacheReadInputTokens": self.cached},
            "metrics": {"latencyMs": 1},
        }


@dataclass
class Seen:
    path: str
    headers: object
    body: dict


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(Seen(self.path, self.headers, body))
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Says):
            formats = {"completions": reply.openai, "messages": reply.anthropic, "converse": reply.bedrock}
            reply = Raw(body=formats[self.path.partition("?")[0].rpartition("/")[2]]())
        if reply.stall:
            self.server.closing.wait()
        elif reply.status:
            self._send(reply)

    def _send(self, reply):
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


@contextmanager
def model_server():
    """Replies are taken from `script` in order, and the last is repeated. Requests are kept in `seen`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.script, server.seen, server.closing = [Says()], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
