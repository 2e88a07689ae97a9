import json
from contextlib import closing
from pathlib import Path

import pytest

from digline.core import Refusal
from digline.run import Case, Response
from digline.targets import HttpTarget
from digline.targets.conversations import converse
from tests.support.model_server import Raw, Says

TALK = Case("talk", turns=["Hi", "Block it"])
EXCHANGE = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "Block it"},
]


def replies(server):
    first = {"text": "Hello", "cost": 1, "found": [{"text": "A", "score": 0.3}], "tools": ["search"]}
    last = {"text": "Done", "cost": 2, "found": ["B", "A", {"id": 7}], "tools": ["block"]}
    server.script = [Raw(body=first, headers={"Set-Cookie": "session=1; Secure"}), Raw(body=last)]


@pytest.mark.parametrize(
    "asking",
    [
        {"body": {"say": "case.turn", "before": "case.history"}},
        {"body": {"say": "case.vars.question", "before": "case.history"}},
        {"request": lambda case: {"say": case.turn, "before": case.history}},
    ],
)
def test_a_service_is_sent_each_turn_in_one_session(server, asking):
    replies(server)
    paths = {"output_path": "text", "cost_path": "cost", "context_path": "found", "tools_path": "tools"}
    with closing(HttpTarget(server.url, **asking, **paths, headers={"Cookie": "key=k"})) as target:
        target.preflight([TALK])
        response = target(TALK)
        target(Case("next", turns=["Again"]))
    assert [seen.body for seen in server.seen[:2]] == [
        {"say": "Hi", "before": []},
        {"say": "Block it", "before": EXCHANGE[:2]},
    ]
    assert [seen.headers["Cookie"] for seen in server.seen] == ["key=k", "key=k; session=1", "key=k"]
    assert (response.output, response.cost_usd, json.loads(response.input)) == ("Done", 3, EXCHANGE)
    assert (response.context, response.metadata["tools"]) == (["A", "B", '{"id":7}'], ["search", "block"])


def test_turns_that_the_body_has_no_place_for_are_refused_before_any_call(server):
    target = HttpTarget(server.url, body={"id": "case.id"}, output_path="text")
    with pytest.raises(Refusal, match=r"no place for them\. Put case\.turn"):
        target.preflight([TALK])
    assert server.seen == []


def test_a_suite_that_reads_turns_as_a_variable_asks_once(server, target):
    case = Case("a", {"turns": "Hi\nBlock it"}, turns=TALK.turns)
    Path("prompt.md").write_text("Sum up: {turns}")
    assert target()(case).input == "Sum up: Hi\nBlock it"
    replies(server)
    with closing(HttpTarget(server.url, body={"all": "case.vars.turns"}, output_path="text")) as service:
        assert service(case).output == "Hello"
    assert len(server.seen) == 2


@pytest.mark.parametrize(("prompt", "wrapped"), [("Q: {turn}", "Q: "), ("Q: {q}", "Q: "), ("Be kind.", "")])
def test_a_model_is_sent_the_growing_conversation(server, target, prompt, wrapped):
    Path("prompt.md").write_text(prompt)
    server.script = [Says("<think>hm</think>Hello"), Says("Done")]
    response = target()(TALK)
    messages = [each for each in server.seen[1].body["messages"] if each["role"] != "system"]
    texts = [m["content"] if isinstance(m["content"], str) else m["content"][0]["text"] for m in messages]
    assert texts == [f"{wrapped}Hi", "Hello", f"{wrapped}Block it"]
    assert ("Be kind." in json.dumps(server.seen[1].body)) == (not wrapped)
    assert (response.output, json.loads(response.input)) == ("Done", EXCHANGE)
    assert response.usage.input_tokens == 200


def test_the_tools_of_the_last_turn_do_not_pass_for_those_of_all():
    tools = iter([None, ["delete"], ["search"]])
    answer = converse(
        ["a", "b", "c"], lambda turn, before: Response("ok", metadata={"tools": next(tools), "n": 1})
    )
    assert answer.metadata == {"n": 1}
