"""An application reached over HTTP: one JSON request for each sample, or for each turn of one."""

import json
import reprlib
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from digline.core.cases import Case, Response
from digline.core.document.parts import ConfigValue
from digline.core.identity import ADDED_LATER
from digline.core.outputs import Message
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.core.validation import require_count, require_positive, require_text
from digline.inputs.text_files import log_note
from digline.targets.conversations import at_turn, converse, is_turns, turn_variable
from digline.targets.dotted_paths import fill, leaves, variables_read
from digline.targets.retries import CallFailed, Rejected, is_busy, with_retries
from digline.targets.service_replies import ServiceReply, read_reply
from digline.targets.urls import host_of, require_url, resolved_headers, resolved_url

if TYPE_CHECKING:
    import httpx2

    from digline.targets.transport import BoundedClient


class OtherCommit(Refusal):
    """The service that answered is not the version that the run is about."""


@dataclass(eq=False)
class HttpTarget:
    """A target that posts each case as JSON to an HTTP service, and reads the answer from its JSON reply.

    Give either `body` or `request`, a function that builds the body from a case. In `body`, a value of
    `case.id`, `case.expected`, `case.context`, `case.vars.K` or `case.metadata.K` is read from the case.
    Paths into the reply are dotted, and a number indexes a list. The pieces of a streamed reply are joined.

    - `output_path`: where the answer is: text, an object, or a list of turns with `role` and `content`.
    - `cost_path`, `usage_path`, `tools_path`, `tool_calls_path`: where those are, if the reply has them.
    - `context_path`: where the passages that it retrieved are: a list of texts or of objects.
    - `latency_from_response`: the path to a latency in milliseconds. Without it, the request is timed.
    - `config_path`, `expect_config`: where the service states its settings, and what they must include.
      Settings that change during a run are an error.
    - `commit_path`: where the service states its commit, whole or as its first 7 digits or more. It must be
      the run's.
    - `headers`: a value may hold `${VARIABLE}`, to keep a secret out of the suite. So may `url`.
    - `timeout`: the seconds for one attempt.
    - `retries`: how many more attempts to make after 429, 503 or a refused connection.

    A case with `turns` takes one request for each, in a cookie session of its own. `body` and `request` can
    then read `case.turn`, and `case.history`, which lists the earlier messages with `role` and `content`.

    A case gets error verdicts if the status is not 2xx, the reply is over 32 MB, or a path leads nowhere.
    Redirects are not followed, and no cookie outlives its case. Nothing is sent when the target is built.

    >>> target = HttpTarget(
    ...     "http://127.0.0.1:8000/answer",
    ...     body={"question": "case.vars.question", "language": "en"},
    ...     output_path="data.answer",
    ...     headers={"Authorization": "Bearer ${SUPPORT_TOKEN}"},
    ... )
    """

    DEFAULT_JOBS: ClassVar[int] = 8

    url: str
    _: KW_ONLY
    request: Callable[[Case], Mapping[str, Any]] | None = None
    body: Mapping[str, Any] | None = None
    output_path: str
    cost_path: str | None = None
    latency_from_response: str | None = None
    config_path: str | None = None
    expect_config: Mapping[str, ConfigValue] | None = None
    tools_path: str | None = None
    tool_calls_path: str | None = None
    usage_path: str | None = None
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    timeout: float = 30.0
    retries: int = 2
    context_path: str | None = field(default=None, metadata=ADDED_LATER)
    commit_path: str | None = field(default=None, metadata=ADDED_LATER)

    def __post_init__(self) -> None:
        require_url("HttpTarget.url", self.url)
        if (self.request is None) == (self.body is None):
            raise Refusal(say("An HTTP target needs a body or a request, and not both."))
        if self.expect_config is not None and self.config_path is None:
            raise Refusal(say("expect_config needs config_path, to know where the reply states it."))
        require_text("HttpTarget.output_path", self.output_path)
        if self.commit_path is not None:
            require_text("HttpTarget.commit_path", self.commit_path)
        require_positive("HttpTarget.timeout", self.timeout)
        require_count("HttpTarget.retries", self.retries)
        self.config: Mapping[str, ConfigValue] = {}
        self._lock = threading.Lock()
        self._commit = ""
        self.other_commit: OtherCommit | None = None

    @property
    def endpoint(self) -> str:
        """The address to call: `url`, with each `${VARIABLE}` filled in."""
        return resolved_url("HttpTarget.url", self.url)

    def preflight(self, cases: Sequence[Case]) -> None:
        """Raise `Refusal` if a case lacks what `body` reads, or if the service does not answer a `HEAD`."""
        asked_once = [case for case in cases if not self._is_conversation(case)]
        for case in asked_once:
            fill(self.body, case)
        if any(case.turns for case in asked_once) and not any(map(is_turns, variables_read(self.body))):
            log_note(say("The request does not read case.turn, so a case with turns is asked once."))
        self._client.require_service(self.endpoint)

    def expect_commit(self, commit: str | None) -> None:
        """Set the commit that the service must state at `commit_path`. `execute` calls this for you."""
        self._commit, self.other_commit = (commit or "").removesuffix("-dirty").lower(), None
        if self.commit_path is not None and not commit:
            raise Refusal(
                say("The target has commit_path, and this run has no commit to hold the service to."),
                say("Run the suite in a git checkout."),
            )

    def __call__(self, case: Case) -> Response:
        """Post one case to the service, and return its answer."""
        if not self._is_conversation(case):
            return self._ask(self._body(case), None)
        cookies = self._client.new_cookies()
        return converse(case.turns, lambda *so_far: self._ask(self._body_at(case, *so_far), cookies))

    def _is_conversation(self, case: Case) -> bool:
        """Whether to ask turn by turn. Not if the suite may use the turns in its code, or as a variable."""
        if not case.turns:
            return False
        if self._body_at(case, case.turns[0]) != self._body_at(case, f"{case.turns[0]}?"):
            return True
        if self.request or any(map(is_turns, case.vars)):
            return False
        raise Refusal(
            say("The case {id} has turns, and the request has no place for them.", id=repr(case.id)),
            say("Put case.turn in the request's body."),
        )

    def _body(self, case: Case) -> object:
        return self.request(case) if self.request else fill(self.body, case)

    def _body_at(self, case: Case, turn: str, history: Sequence[Message] = ()) -> object:
        read = () if "case.turn" in leaves(self.body) else variables_read(self.body)
        return self._body(at_turn(case, turn, history, turn_variable(case, read)))

    def _ask(self, body: object, cookies: "httpx2.Cookies | None") -> Response:
        sent = json.dumps(body, sort_keys=True, ensure_ascii=False)
        post = partial(self._post, self._client, json.dumps(body).encode(), cookies)
        received, elapsed_ms = with_retries(post, self.retries, is_busy)
        reply = read_reply(received)
        if self.commit_path is not None and self._commit:
            self._require_commit(reply, self.commit_path)
        if self.config_path:
            self._note_config(reply.last(self.config_path))
        calls, tools = reply.joined(self.tool_calls_path), reply.joined(self.tools_path)
        if tools is None and isinstance(calls, list):
            tools = [call.get("tool") if isinstance(call, dict) else None for call in calls]
        reported = {"tools": tools, "tool_calls": calls}
        return Response(
            output=reply.answer(self.output_path, called_tools=bool(tools)),
            input=sent,
            cost_usd=reply.last(self.cost_path),
            latency_ms=reply.last(self.latency_from_response) if self.latency_from_response else elapsed_ms,
            usage=Usage(**usage) if (usage := reply.last(self.usage_path)) else None,
            metadata={key: value for key, value in reported.items() if value is not None},
            context=reply.passages(self.context_path),
        )

    def close(self) -> None:
        """Close the connections to the service. A later call opens new ones."""
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> "BoundedClient":
        from digline.targets.transport import BoundedClient

        headers = {"content-type": "application/json"} | resolved_headers(self.headers)
        return BoundedClient(self.endpoint, self.timeout, headers)

    def _post(
        self, client: "BoundedClient", content: bytes, cookies: "httpx2.Cookies | None"
    ) -> "httpx2.Response":
        if not (reply := client.post_in_session(self.endpoint, content, cookies)).is_success:
            raise Rejected(reply.status_code, reply.headers, reply.reason_phrase)
        return reply

    def _require_commit(self, reply: ServiceReply, path: str) -> None:
        stated = None
        with suppress(LookupError, CallFailed):
            stated = reply.last(path)
        if (
            isinstance(stated, str)
            and len(short := stated.strip().lower()) >= 7
            and self._commit.startswith(short)
        ):
            return
        self.other_commit = OtherCommit(
            say(
                "The service does not state the commit {commit} at {path}.",
                commit=self._commit[:12],
                path=path,
            ),
            say("Deploy that commit, and run the suite again."),
            cause="" if stated is None else reprlib.repr(stated),
        )
        raise self.other_commit

    def _note_config(self, reported: Mapping[str, ConfigValue]) -> None:
        """Record the service's settings, and fail if they are not as expected or have changed."""
        if wrong := [key for key, value in (self.expect_config or {}).items() if reported.get(key) != value]:
            raise ValueError(f"the service reports another {', '.join(wrong)} than expect_config")
        config = {key: value for key, value in reported.items() if value is not None}
        if isinstance(endpoint := config.get("base_url"), str):
            config["base_url"] = host_of(endpoint)
        with self._lock:
            self.config = self.config or config
        if config != self.config:
            raise ValueError("the service's configuration changed during the run")
