from contextlib import closing

import pytest

from digline.core import Message
from digline.run import Case
from digline.targets import HttpTarget
from digline.targets.retries import CallFailed
from tests.support.model_server import Raw


def answer(server, body, kind="text/event-stream; charset=utf-8", **paths):
    server.script = [Raw(body=body, headers={"Content-Type": kind})]
    with closing(HttpTarget(server.url, body={}, output_path="text", **paths)) as target:
        return target(Case("a"))


def test_the_pieces_of_a_stream_are_joined_and_its_totals_are_the_last(server):
    stream = (
        '\ufeffdata: {"text": "citt", "cost": 1}\r\n\r\n: hello\n\nevent: ping\ndata: ping\n\n'
        'event: delta\ndata: {"text":\ndata: "à \\ud83d", "calls": [{"tool": "a"}]}\n\n'
        'data: {"text": "\\ude00"}\n\ndata: {"text": null, "cost": 2, "calls": [{"tool": "b"}]}\n\n'
        "data: [DONE]"
    )
    got = answer(server, stream.encode(), cost_path="cost", tool_calls_path="calls")
    assert (got.output, got.cost_usd, got.metadata["tools"]) == ("città 😀", 2, ["a", "b"])
    assert answer(server, b'{"text": "o"}\n\n{"text": "k"}\n', "application/x-ndjson").output == "ok"


@pytest.mark.parametrize(
    "end",
    [
        b'data: {"text": "cut sh',
        b'event: delta\ndata: {"text": "cut sh',
        b"event: error\ndata: overloaded\n\n",
        b'data: {"error": {"code": 500}}\n\n',
        b'data: {"type": "error"}\n\n',
        b'data: {"text": {"a": 1}}\n\n',
    ],
)
def test_half_a_stream_is_no_answer(server, end):
    with pytest.raises((CallFailed, ValueError)):
        answer(server, b'data: {"text": "So far"}\n\n' + end)


@pytest.mark.parametrize("stream", [b"", b'data: {"other": "x"}\n\ndata: [DONE]\n\n'])
def test_a_stream_without_the_answer_is_not_an_empty_answer(server, stream):
    with pytest.raises(LookupError, match="nothing at text"):
        answer(server, stream)


def test_a_list_of_turns_is_a_conversation(server):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello", "id": 7}]
    got = answer(server, {"text": turns}, "application/json")
    assert got.output == [Message("user", "Hi"), Message("assistant", "Hello")]
