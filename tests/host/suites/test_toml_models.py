"""Models named in suite.toml, from the command line."""

import json
import shutil
import socket
import sys

import pytest

from digline.core import Faithfulness, LlmRubric, run_from_json
from digline.host import load_suite
from digline.host.runs.runner import run_suite
from digline.host.suites.checkout import SuiteOptions, open_checkout
from digline.targets import ModelPrice, OpenAIClaimJudge, OpenAIJudge, OpenAITarget
from tests.support import builders
from tests.support.model_server import Says
from tools.catalogues import ROOT

SUITE = """
[suite]
tenant = "acme"
environment = "test"
name = "support"
cases = "cases.json"
record_responses = true

[[assertions]]
type = "llm_rubric"
rubric = "R"
judge = "openai/gpt-4o"
threshold = 0.5
tolerance = 0.1

[[assertions]]
type = "faithfulness"
judge = { provider = "openai/gpt-4o", base_url = "URL", max_tokens = 400 }
threshold = 0.5
tolerance = 0.1

[target]
type = "provider"
provider = "openai/gpt-4o"
prompt_file = "prompt.md"
max_tokens = 50
base_url = "URL/v1"
pricing = { input_per_mtok = 1, output_per_mtok = 2.1234567, cache_read_per_mtok = 0.1 }
"""
PLUGIN = """
from dataclasses import dataclass
from digline.targets import ChatModel, Completion

@dataclass(eq=False, kw_only=True)
class Shouting(ChatModel):
    PROVIDER = "shouting"
    marks: int = 1

    def complete(self, prompt, system):
        return Completion(prompt.upper() + "!" * self.marks)
"""
VERDICT = '{"score": 1, "supported": 1, "total": 1, "reason": "r"}'


def judge_or_answer(body):
    return Says(VERDICT if "Output to judge" in str(body) else "An answer")


@pytest.fixture
def write(server, tmp_path):
    (tmp_path / "prompt.md").write_text("Q: {q}")
    (tmp_path / "cases.json").write_text(
        json.dumps([{"id": i, "vars": {"q": i}, "context": ["c"]} for i in "ab"])
    )
    server.script = [judge_or_answer]

    def write(old="", new=""):
        assert old in SUITE
        (tmp_path / "suite.toml").write_text(SUITE.replace(old, new).replace("URL", server.url))
        return str(tmp_path / "suite.toml")

    write()
    return write


def stored(folder, finished):
    return run_from_json((folder / f".digline/acme/runs/support/{finished.out.strip()}.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "identities"),
    [
        ("openai", ["b43ddd52c56bbd20", "98cdb648bc7de3a9"]),
        ("anthropic", ["51d82ce931032b3e", "3befe6745bc6cf96"]),
        ("bedrock", ["627cecdfcd46c661", "58a3955cd51c1467"]),
    ],
)
def test_the_rules_need_no_sdk_and_have_the_identities_that_baselines_hold(
    write, tmp_path, monkeypatch, name, identities
):
    """The values are those that the `digline` package on PyPI stores."""
    for package in ("openai", "anthropic", "boto3"):
        monkeypatch.setitem(sys.modules, package, None)
    (tmp_path / "prompt.md").unlink()
    suite, _ = load_suite(write("openai/", f"{name}/"), rules_only=True)
    assert [check.identity for check in suite.assertions] == identities
    assert (suite.config_hash() == "001e94bcc8f65113") is (name == "openai")


def test_both_forms_have_one_hash_and_a_price_is_a_rule(cli, write, server, tmp_path):
    run = stored(tmp_path, cli("run"))
    assert all(case.passes for case in run.results) and run.usage.judge.calls == 4
    judges = [kind("m", base_url=server.url) for kind in (OpenAIJudge, OpenAIClaimJudge)]
    suite = builders.suite_of([LlmRubric("R", judges[0], 0.5, 0.1), Faithfulness(judges[1], 0.5, 0.1)])
    target = OpenAITarget(
        "prompt.md", "gpt-4o", 5, base_url=server.url, pricing=ModelPrice(1, 2.1234567, 0.1)
    )
    assert suite.config_hash(pricing=target.price_digest) == run.config_hash == "001e94bcc8f65113"
    again = stored(tmp_path, cli("rejudge", "--jobs", 2))
    assert (again.config_hash, again.usage.judge.calls, again.usage.target.calls) == (run.config_hash, 4, 0)
    write("input_per_mtok = 1", "input_per_mtok = 2")
    cli("promote", "--run", run.key, "--replacing", "none", expect=64)
    write()
    cli("promote", "--run", run.key, "--replacing", "none")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("max_tokens = 50", "max_token = 50", ["[target]", "Did you mean max_tokens?"]),
        ("max_tokens = 50", "", ["max_tokens is missing"]),
        ("max_tokens = 50", 'max_tokens = "50"', ["max_tokens cannot be '50'"]),
        ("max_tokens = 50", 'max_tokens = 50\napi_key = "sk-s3cret"', ["No secret"]),
        ("max_tokens = 50", 'max_tokens = 50\napi_key = "${UNSET_KEY}"', ["UNSET_KEY is not set"]),
        ("max_tokens = 50", "max_tokens = 50\ntools = [{}]", ["tools cannot be"]),
        ("max_tokens = 50", 'max_tokens = 50\nsystem = "{who}"', ["'a'", "who"]),
        ('prompt_file = "prompt.md"', "", ["prompt_file is missing"]),
        ("prompt.md", "absent.md", ["absent.md cannot be read"]),
        ("input_per_mtok = 1", "input_per_mtok = -1", ["pricing", "input_per_mtok cannot be -1"]),
        ('judge = "openai/gpt-4o"', 'judge = "gpt-4o"', ["#1", "judge", "openai/MODEL"]),
        ('judge = "openai/gpt-4o"', 'judge = "opnai/m"', ["'opnai'", "anthropic, bedrock, openai"]),
        ('judge = "openai/gpt-4o"', "", ["judge is missing"]),
        ('"URL",', '"localhost",', ["#2", "http://"]),
    ],
)
def test_a_slip_is_refused_before_any_call(cli, write, server, old, new, said):
    write(old, new)
    error = cli("run", expect=64).err
    assert [words for words in said if words not in error] == []
    assert not server.seen and "s3cret" not in error


def test_a_judge_that_is_down_is_refused_before_the_target_is_paid(cli, write, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        write('"URL",', f'"http://127.0.0.1:{unheard.getsockname()[1]}",')
        assert "does not answer" in cli("run", expect=64).err and not server.seen


def test_another_package_adds_a_provider(cli, write, tmp_path, monkeypatch):
    (about := tmp_path / "site/shouting-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: shouting\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        "[digline.providers]\nshouting = shouting:Shouting\nodd = json:loads"
    )
    (tmp_path / "site/shouting.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path / "site")
    write('"openai/gpt-4o"\nprompt_file', '"shouting/m"\nmarks = 2\nprompt_file')
    run = stored(tmp_path, cli("run"))
    assert (run.results[0].responses[0].output, run.target_config.values["provider"]) == (
        "Q: A!!",
        "shouting",
    )
    write('"openai/gpt-4o"\nprompt_file', '"odd/m"\nprompt_file')
    assert "ChatModel" in cli("run", expect=64).err


def test_a_resumed_run_keeps_its_models_and_what_its_judges_spent(cli, write, server, tmp_path):
    def interrupt(finished, again):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_suite(open_checkout(SuiteOptions(tmp_path, tmp_path)), jobs=1, on_progress=interrupt)
    write('judge = "openai/gpt-4o"', 'judge = "openai/cheaper"')
    assert "the judges" in cli("run", "--resume", expect=64).err
    write()
    server.script = [Says(), *[Says(VERDICT, model="m-2027")] * 4, judge_or_answer]
    run = stored(tmp_path, cli("run", "--resume"))
    assert [verdict.errored for verdict in run.verdicts()] == [False, False, True, False]
    assert (run.usage.judge.calls, run.judge_config.values["resolved_model"]) == (7, "m-2026")


def test_the_local_model_example_runs(cli, server, tmp_path, monkeypatch):
    shutil.copytree(
        ROOT / "examples/local-model", tmp_path, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True
    )
    monkeypatch.setenv("MODEL_URL", server.url)
    server.script = [Says("It is Rome.")]
    assert "1 passing, 5 failing" in cli("run").err
