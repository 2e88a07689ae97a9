"""What the tools answer, and what they keep back."""

import json
from dataclasses import replace

import pytest

from digline.core import run_from_json
from digline.core.events import Projected
from digline.host.baselines.approval import promote
from digline.host.baselines.decisions import decide
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions
from digline.mcp.child_process import answer
from digline.mcp.handlers import ServerOptions
from digline.store.activity_log import ActivityLog
from digline.store.baselines.baseline import BASELINES
from digline.store.runs.documents import RUNS, write_run
from tests.support.marked import MARKER, marked, marked_run

READING = {
    "list_runs": {"count": 20, "skip": 0},
    "get_run": {"run": "latest"},
    "get_baseline": {},
    "log": {"since": None, "until": None},
    "compare": {"run": "latest", "gate": None},
    "diff": {"a": "2026-03-01", "b": "latest"},
    "explain": {"run": "latest"},
}
RUN = {"acknowledge_calls": 1, "resume": False}


@pytest.fixture
def ask(cli, tmp_path):
    def call(tool, *, projected=False, cases=None, **arguments):
        served = ServerOptions(SuiteOptions(tmp_path, tmp_path), CaseChoice(cases), projected)
        return answer(served, tool, READING.get(tool, RUN) | arguments)

    return call


@pytest.fixture
def worse(stored):
    write_run(stored, approved := marked_run())
    promote(stored, approved.key, replacing="none", rules=None, by=marked("owner"), reason=marked("why"))
    write_run(stored, run := marked_run((0.1, 0.2), on=2, model="other", text="edited"))
    decide(stored, run.key, "rejected", by=marked("owner"), reason=marked("why"))
    return run


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("compare", ["compare", "--json", "full"]),
        ("explain", ["explain", "--json"]),
        ("diff", ["diff", "2026-03-01", "latest", "--json", "full"]),
        ("log", ["log", "--json"]),
    ],
)
def test_a_tool_answers_as_its_command_does(cli, ask, worse, tool, command):
    printed = json.loads(cli(*command, expect=int(tool in ("compare", "explain"))).out)
    assert json.loads(json.dumps(ask(tool))) | {"note": ""} == printed | {"note": ""}


def test_names_stay_and_answers_go(ask, worse):
    results = json.dumps([ask(tool) for tool in READING])
    kept_back = (
        "answer",
        "question",
        "reason",
        "result",
        "suspension",
        "value",
        "data",
        "text",
        "host",
        "why",
    )
    assert marked("case") in results and [what for what in kept_back if marked(what) in results] == []
    assert run_from_json(json.dumps(ask("get_run")["document"])).redacted
    assert [run["state"] for run in ask("list_runs")["runs"]] == ["worse", "baseline"]
    assert [run["state"] for run in ask("list_runs", skip=1)["runs"]] == ["baseline"]


def test_projected_results_hold_no_string_of_the_owners(cli, ask, worse, stored):
    results = {tool: ask(tool, projected=True) for tool in READING}
    results["evidence"] = ask("compare", projected=True, gate="evidence")
    assert all(isinstance(result, dict) for result in results.values()), results
    assert MARKER not in json.dumps(results)
    assert (results["compare"]["exit_code"], results["explain"]["exit_code"]) == (1, 1)
    assert results["get_baseline"]["document"] == json.loads(cli("project", "--run", "baseline").out)
    assert results["diff"]["artifacts_differ"] and results["diff"]["systems_differ"]
    assert results["log"]["register"][0]["disposition"] == "rejected"


def test_handing_out_a_projection_is_logged_and_closes_the_baselines(ask, worse, stored):
    ask("explain", projected=True)
    assert (BASELINES.top(stored) / ".gitignore").exists()
    assert ActivityLog(stored.root, stored.tenant).count([Projected]) == 1


@pytest.mark.parametrize("projected", [False, True])
def test_a_loosened_rule_is_reported(ask, worse, stored, projected):
    write_run(stored, replace(marked_run(on=3, threshold=0.1), config_hash="f" * 16))
    compared = ask("compare", projected=projected)
    assert "loosened" in compared["sentence"]
    assert [(d["before"], d["after"]) for d in compared["suite_deltas"] if d["direction"]] == [(0.5, 0.1)]
    assert "loosened" in [fact.get("direction") for fact in ask("explain", projected=projected)["facts"]]


def damage(path):
    path.write_text(path.read_text().replace('"redacted"', f'"{marked("field")}"'))


FAULTS = {
    "a stray file": lambda s, run: RUNS.file(s, marked("file")).write_text(marked("content")),
    "a damaged run": lambda s, run: damage(RUNS.file(s, run.key)),
    "a damaged baseline": lambda s, run: damage(BASELINES.file(s)),
    "other rules": lambda s, run: write_run(s, replace(marked_run(on=3, threshold=0.1), config_hash=MARKER)),
    "a suite that raises": lambda s, run: (s.root / "suite.py").write_text(f"raise KeyError('{MARKER}')"),
    "a refused case": lambda s, run: (s.root / "suite.py").write_text(
        f"from digline.run import Case\nCase('{MARKER}', label='{MARKER}')"
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_projected_errors_hold_no_string_of_the_owners(ask, worse, stored, fault):
    FAULTS[fault](stored, worse)
    replies = [ask(tool, projected=True) for tool in (*READING, "run")]
    assert any(isinstance(reply, str) for reply in replies[:-1])
    assert MARKER not in json.dumps(replies)


def test_a_refusal_says_what_to_do(ask, stored):
    write_run(stored, marked_run())
    for projected in (False, True):
        assert "no baseline yet" in ask("compare", projected=projected)
        assert "ISO 8601" in ask("log", projected=projected, since="yesterday")
    assert "There is no run nope" in ask("get_run", run="nope")


def test_the_owner_can_bring_the_cases(ask, tmp_path):
    suite = '[suite]\ntenant="acme"\nenvironment="test"\nname="support"\n[[assertions]]\ntype="equals"'
    (tmp_path / "suite.toml").write_text(suite)
    (cases := tmp_path / "owned.csv").write_text("id\na\nb\nc")
    assert "acknowledge_calls=3" in ask("run", cases=cases)
    assert ask("list_runs", cases=cases)["total"] == 0
