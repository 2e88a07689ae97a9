"""Each provider through its vendor's SDK, against a server that speaks its wire format."""

import gzip
import json
import sys
from contextlib import closing
from types import ModuleType

import pytest

from digline.core import CostBudget, NotContains, Refusal, ToolCalledWith, ToolsCalled, Usage, run_to_json
from digline.run import Case
from digline.targets import HttpTarget, ModelPrice
from tests.support.builders import run_suite, suite_of
from tests.support.model_server import Raw, Says, model_server

CASE = Case("a", vars={"q": "città?"})
PRICE = ModelPrice(1, 0, cache_read_per_mtok=0.1)
FIND = {"name": "find", "description": "Finds", "parameters": {"type": "object"}}
only = lambda *names: pytest.mark.parametrize("provider", names)  # noqa: E731

SENT = {
    "openai": {
        "model": "m",
        "max_tokens": 50,
        "temperature": 0,
        "messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Q: città?"}],
        "tools": [{"type": "function", "function": FIND}],
    },
    "anthropic": {
        "model": "m",
        "max_tokens": 50,
        "temperature": 0,
        "system": "Be brief",
        "messages": [{"role": "user", "content": "Q: città?"}],
        "tools": [{"name": "find", "description": "Finds", "input_schema": {"type": "object"}}],
    },
    "bedrock": {
        "inferenceConfig": {"maxTokens": 50, "temperature": 0},
        "system": [{"text": "Be brief"}],
        "messages": [{"role": "user", "content": [{"text": "Q: città?"}]}],
        "toolConfig": {
            "tools": [
                {
                    "toolSpec": {
                        "name": "find",
                        "description": "Finds",
                        "inputSchema": {"json": {"type": "object"}},
                    }
                }
            ]
        },
    },
}
STOPS = {
    "openai": {"length": "token limit", "content_filter": "filter"},
    "anthropic": {
        "max_tokens": "token limit",
        "model_context_window_exceeded": "token limit",
        "refusal": "refused",
        "pause_turn": "unfinished",
        "schema_enforcement_failed": "malformed",
    },
    "bedrock": {
        "max_tokens": "token limit",
        "guardrail_intervened": "filter",
        "content_filtered": "filter",
        "malformed_tool_use": "malformed",
    },
}


def measured(target, *checks, cases=(CASE,)):
    return run_suite(suite_of(checks or [NotContains("None")], cases, record_responses=True), target)


def error_of(target):
    (verdict,) = measured(target).results[0].verdicts
    assert verdict.errored
    return verdict.reason


def openai_reply(message, **usage):
    return Raw(body={"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


def test_the_request_is_the_providers_own(provider, target, server):
    target(system="Be brief", temperature=0, tools=[FIND])(CASE)
    target()(CASE)
    full, plain = server.seen
    assert full.body == SENT[provider] and "dummy-" in full.headers["Authorization"]
    assert "temperature" not in json.dumps(plain.body)
    if provider == "anthropic":
        assert full.headers["anthropic-version"] == "2023-06-01" != plain.headers["anthropic-version"]


def test_tokens_cost_and_the_model_are_recorded(provider, target, server):
    server.script = [Says(fresh=100, cached=900)]
    run = measured(target(pricing=PRICE))
    (response,) = run.results[0].responses
    assert (response.output, response.input, response.cost_usd) == ("yes", "Q: città?", 0.00019)
    assert (response.usage.input_tokens, response.usage.cache_read_tokens) == (100, 900)
    assert (run.usage.target.spent_usd, run.usage.target.every_cost_known) == (0.00019, True)
    config = run.target_config.values
    assert (config["provider"], config["base_url"]) == (provider, server.url.removeprefix("http://"))
    assert config.get("resolved_model") == (None if provider == "bedrock" else "m-2026")
    assert list(run.artifacts) == ["prompt.md"] and "dummy" not in run_to_json(run)


@only("openai")
@pytest.mark.parametrize(
    ("pricing", "reply"),
    [(None, Says()), (ModelPrice(1, 1), Says(cached=9)), (PRICE, openai_reply({"content": "yes"}))],
)
def test_an_unknown_cost_is_an_error_under_a_budget_and_never_zero(target, server, pricing, reply):
    server.script = [reply]
    run = measured(target(pricing=pricing), CostBudget(1, 0))
    assert run.results[0].errored and run.usage.target.every_cost_known is False


def test_tool_calls_without_text_are_judged(provider, target, server):
    replies = [Says(text, calls=[("find", {"id": 7})]) for text in (None, "")]
    if provider == "openai":
        replies.append(
            openai_reply({"tool_calls": [{"function": {"name": "find", "arguments": '{"id": 7}'}}]})
        )
    made = target()
    for server.script[0] in replies:
        made.chat.reported = None
        run = measured(made, ToolsCalled(["find"]), ToolCalledWith("find", {"id": 7}), NotContains("None"))
        assert run.results[0].passes and run.results[0].responses[0].output == ""


def test_a_reply_that_is_not_all_there_is_an_error_and_is_paid_for(provider, target, server):
    made = target(pricing=PRICE)
    for stop, said in STOPS[provider].items():
        server.script = [Says("half of an", stop)]
        assert said in error_of(made)
    server.script = [Says(" \n")]
    assert "empty" in error_of(made) and measured(made).usage.target.spent_usd == 0.0001
    server.script = [Says(stop="a_reason_from_the_future")]
    assert measured(made).results[0].passes


@only("openai")
def test_what_compatible_servers_send_is_read(target, server):
    made = target()
    server.script = [openai_reply({"content": None, "refusal": "I cannot"})]
    assert "refused" in error_of(made)
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "yes"}]
    beside = {"total_tokens": 45, "completion_tokens_details": {"reasoning_tokens": 30}}
    server.script = [openai_reply({"content": parts}, prompt_tokens=10, completion_tokens=5, **beside)]
    assert (made(CASE).output, made(CASE).usage) == ("yes", Usage(10, 35, thinking_tokens=30))
    calls = [{"function": {"name": "a", "arguments": ""}}, {"function": {"name": "b", "arguments": "{oops"}}]
    server.script = [openai_reply({"tool_calls": calls})]
    assert [call["arguments"] for call in made(CASE).metadata["tool_calls"]] == [{}, "{oops"]
    target(token_param="max_completion_tokens")(CASE)
    assert "max_tokens" not in server.seen[-1].body and server.seen[-1].body["max_completion_tokens"] == 50


def test_a_reply_in_another_format_is_an_error(target, server):
    made = target()
    for server.script[0] in (Raw(body=b"<html>"), Raw(body={"choices": []})):
        assert "not in the provider's format" in error_of(made)


def test_a_rejection_is_not_repeated_and_quotes_no_secret(provider, target, server):
    said = "arn:aws:iam::123456789012:role/x may not" if provider == "bedrock" else "dummy-key may not"
    server.script = [Raw(403, {"error": {"message": said}, "message": said})]
    reason = error_of(target())
    assert "403" in reason and "may not" in reason and len(server.seen) == 1
    assert "dummy-key" not in reason and "123456789012" not in reason


def test_a_fault_that_may_clear_is_tried_a_bounded_number_of_times(target, server, waits):
    made = target()
    server.script = [Raw(429, headers={"Retry-After": "7"}), Raw(0), Says()]
    run = measured(made)
    assert run.results[0].passes and waits[0] == 7 and run.results[0].responses[0].latency_ms < 7e6
    assert (run.usage.target.calls, run.usage.target.every_call_seen) == (1, False)
    server.script, server.seen = [Raw(529)], []
    assert "attempt 3" in error_of(made) and len(server.seen) == 3


@pytest.mark.parametrize(("seconds", "retries"), [(86400, 2), (5, 0)])
def test_a_wait_that_is_not_to_be_waited_is_stated_at_once(target, server, waits, seconds, retries):
    server.script = [Raw(429, headers={"Retry-After": seconds})]
    assert f"wait {seconds} seconds" in error_of(target(retries=retries))
    assert (len(server.seen), waits) == (1, [])


@only("openai", "anthropic")
def test_an_exhausted_quota_is_not_waited_for(provider, target, server, waits):
    codes = {
        "openai": {"type": "insufficient_quota"},
        "anthropic": {"details": {"error_code": "enforced_spend_limit_reached"}},
    }
    server.script = [Raw(429, {"error": codes[provider]})]
    assert "quota is exhausted" in error_of(target()) and (len(server.seen), waits) == (1, [])


def test_a_server_that_never_answers_times_out(target, server):
    server.script = [Raw(stall=True)]
    assert "within 0.05 seconds" in error_of(target(timeout=0.05, retries=0))


def test_a_redirect_is_not_followed(target, server):
    with model_server() as other:
        server.script = [Raw(307, headers={"Location": f"{other.url}/v1/messages"})]
        assert "307" in error_of(target()) and not other.seen


def test_a_reply_over_the_limit_is_an_error_that_names_it(provider, target, server, monkeypatch):
    monkeypatch.setenv("DIGLINE_MAX_REPLY_MB", "1")
    large = Says("x" * 2**20)
    packed = Raw(
        body=gzip.compress(json.dumps(getattr(large, provider)()).encode()),
        headers={"Content-Encoding": "gzip"},
    )
    server.script = [large if provider == "bedrock" else packed]
    made = target()
    assert "over the limit of 1 MB" in error_of(made) and len(server.seen) == 1
    monkeypatch.setenv("DIGLINE_MAX_REPLY_MB", "2")
    assert measured(made).results[0].passes


@only("openai")
def test_one_run_measures_one_model(target, server):
    def served_by(machine, model="m-1"):
        return Raw(body=Says(model=model).openai() | {"system_fingerprint": machine})

    cases = [Case(name, vars={"q": ""}) for name in "abc"]
    server.script = [served_by("fp1")]
    assert measured(target(), cases=cases).target_config.values["fingerprint"] == "fp1"
    server.script = [served_by("fp1"), served_by("fp2"), served_by("fp1", model="m-2")]
    run = measured(target(), cases=cases)
    assert [case.errored for case in run.results] == [False, False, True]
    assert "fingerprint" not in run.target_config.values


def test_a_missing_extra_answers_with_its_install_command(provider, target, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3" if provider == "bedrock" else provider, None)
    with pytest.raises(Refusal, match=rf"pip install 'digline-dashboard\[{provider}\]'"):
        target().preflight([CASE])


@only("openai", "anthropic")
def test_a_server_of_ones_own_needs_no_key_or_takes_its_own(provider, target, server, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    monkeypatch.setenv("OTHER_KEY", "dummy-other")
    assert target()(CASE).output == target(api_key="${OTHER_KEY}")(CASE).output == "yes"
    assert server.seen[1].headers["Authorization"] == "Bearer dummy-other"


@only("openai", "anthropic")
def test_a_missing_key_is_refused_before_a_client_is_made(provider, target, monkeypatch):
    made = target(base_url=None)
    for name in ("API_KEY", "BASE_URL"):
        monkeypatch.delenv(f"{provider.upper()}_{name}")
    monkeypatch.setitem(sys.modules, provider, ModuleType(provider))  # so that there is no client to make
    setattr(sys.modules[provider], type(made).__name__.removesuffix("Target"), pytest.fail)
    with pytest.raises(Refusal, match=f"{provider.upper()}_API_KEY is not set"):
        made.chat.open()


@only("bedrock")
@pytest.mark.parametrize(
    ("unset", "said"), [("AWS_DEFAULT_REGION", "region"), ("AWS_ACCESS_KEY_ID", "credentials")]
)
def test_what_bedrock_lacks_is_refused_before_the_first_case(target, monkeypatch, unset, said):
    monkeypatch.delenv(unset)
    with pytest.raises(Refusal, match=said):
        target().preflight([CASE])


@only("openai")
def test_a_client_of_ones_own_is_used_and_left_open(target, server):
    from openai import OpenAI

    with OpenAI(base_url=f"{server.url}/own", api_key="dummy-own") as client:
        made = target(client=client)
        made(CASE)
        made.close()
        assert server.seen[0].path == "/own/chat/completions" and not client.is_closed()


def test_a_reply_that_counts_no_prompt_has_no_known_cost(server, target):
    server.script = [Says(fresh=0)]
    assert target(pricing=PRICE)(CASE).cost_usd is None


@only("openai")
def test_reasoning_that_shows_only_in_the_total_is_paid_for(server, target):
    reply = Says(fresh=1000).openai()
    reply["usage"]["total_tokens"] = 9000
    server.script = [Raw(body=reply)]
    assert target(pricing=ModelPrice(1, 1))(CASE).cost_usd == 0.009


@only("openai", "anthropic")
def test_a_key_with_a_stray_line_ending_works_and_no_bad_key_is_stored(provider, target, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "sk-secret\r")
    assert measured(target()).results[0].passes
    assert "sk-secret" not in run_to_json(measured(target(api_key="sk-secret\r")))


def test_a_change_to_a_system_prompt_written_in_place_shows_in_the_settings(target):
    old, new = (target(system=text).config for text in ("Be brief", "Be kind"))
    assert old["system"] != new["system"] and "brief" not in json.dumps(old)


@only("openai")
def test_answers_are_not_judged_again_against_a_budget_at_other_prices(cli, target, tmp_path):
    suite = """
from digline.core import CostBudget
from digline.run import Case, Suite
from digline.targets import HttpTarget, ModelPrice, OpenAITarget
suite = Suite("acme", "test", "s", [CostBudget(1, 0)], [Case("a", {"q": "?"})], record_responses=True)
target = OpenAITarget("prompt.md", "m", 5, pricing=ModelPrice(1, 1))
"""
    (tmp_path / "suite.py").write_text(suite)
    cli("rejudge", "--run", cli("run").out.strip())
    (tmp_path / "suite.py").write_text(suite.replace("(1, 1)", "(100, 1)"))
    assert "prices changed" in cli("rejudge", "--run", "latest", expect=64).err


@pytest.mark.parametrize(("path", "errored"), [("data.content", False), ("result.content", True)])
def test_beside_tool_calls_only_the_last_key_of_a_services_answer_may_be_absent(server, path, errored):
    server.script = [Raw(body={"data": {}, "tools": ["find"]})]
    service = HttpTarget(server.url, body={}, output_path=path, tools_path="tools")
    with closing(service):
        assert measured(service).results[0].errored == errored


@only("openai", "anthropic")
def test_a_reply_that_never_stopped_is_an_error(provider, target, server):
    reply = getattr(Says(), provider)()
    holder, key = (reply["choices"][0], "finish_reason") if provider == "openai" else (reply, "stop_reason")
    server.script = [Raw(body=reply)]
    for holder[key] in (None, "repetition", "MAX_TOKENS"):
        assert "stop reason" in error_of(target())
    del holder[key]
    assert measured(target()).results[0].passes


@only("openai")
def test_the_token_limit_has_the_name_that_the_host_takes_and_only_one(target, server):
    new = [
        "api.openai.com",
        "a.openai.azure.com:443",
        "A.services.ai.azure.com",
        "a.cognitiveservices.azure.com",
    ]
    names = {
        host: target(base_url=f"https://{host}/v1").chat._token_limit_name()
        for host in [*new, "notopenai.com"]
    }
    assert [host for host, name in names.items() if name == "max_completion_tokens"] == new
    target(extra_body={"max_completion_tokens": 9})(CASE)
    assert "max_tokens" not in server.seen[0].body


@only("openai")
def test_openai_is_told_to_keep_nothing(target, server, monkeypatch):
    target()(CASE)
    monkeypatch.setattr("digline.targets.providers.openai._KEEPING", "127.0.0.1")
    target()(CASE)
    assert [each.body.get("store") for each in server.seen] == [None, False]


@only("openai")
def test_a_model_that_takes_tools_only_without_reasoning_is_told_so_from_then_on(target, server):
    refusal = {"error": {"message": "Function tools with reasoning_effort are not supported for m"}}
    tools = [{"name": "refund", "parameters": {"type": "object"}}]
    server.script = [Raw(400, json.dumps(refusal).encode()), Says("Yes")]
    asked = target(tools=tools)
    assert [asked(CASE).output, asked(CASE).output] == ["Yes", "Yes"]
    assert [each.body.get("reasoning_effort") for each in server.seen] == [None, "none", "none"]

    server.script = [Raw(400, json.dumps(refusal).encode())]
    assert "400" in error_of(target(tools=tools, extra_body={"reasoning_effort": "high"}))
    assert len(server.seen) == 4


@only("anthropic")
def test_any_sampling_setting_selects_the_version_that_takes_it(target, server):
    target(extra_body={"top_k": 5})(CASE)
    assert server.seen[0].headers["anthropic-version"] == "2023-06-01"


@only("bedrock")
def test_a_temperature_that_bedrock_cannot_take_is_refused_before_the_first_case(target):
    with pytest.raises(Refusal, match="0 to 1"):
        target(temperature=1.5).preflight([CASE])


@only("openai", "anthropic")
@pytest.mark.parametrize(("status", "told", "calls"), [(500, "false", 1), (400, "true", 3)])
def test_a_server_may_say_whether_to_try_again(target, server, waits, status, told, calls):
    server.script = [Raw(status, headers={"X-Should-Retry": told})]
    assert str(status) in error_of(target()) and len(server.seen) == calls
