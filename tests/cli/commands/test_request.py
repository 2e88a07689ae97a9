import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from digline.core.evidence.evidence import Fall
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.host.baselines.acceptance import accept_trial
from digline.host.house.client import OwnersServer
from digline.host.requests.board import full_status
from digline.store.runs.documents import TRIALS
from tests.support.builders import eventually


def test_it_says_why_there_is_no_verdict_yet(pipeline):
    assert "knows no such suite" in pipeline.ask(pipeline.first, expect=64).err
    pipeline.work()
    second = pipeline.pull_request({"n": ""})
    said = pipeline.ask(pipeline.first, "--junit", "gate.xml", expect=75).out
    assert "waiting for the owner" in said and "No worker is alive" in said
    assert ElementTree.parse("gate.xml").getroot().get("errors") == "1"
    assert "No change is being checked" in pipeline.server.person("owner").get("/").text
    pipeline.policy("--requests", "auto", "--house-sees", "tokens")
    assert "number 2 in the queue" in pipeline.ask(second, expect=75).out

    pipeline.model.let_go.clear()
    pipeline.start_worker()
    eventually(lambda: pipeline.model.calls)
    said = pipeline.ask(pipeline.first, expect=75).out
    assert "0 of 3 cases done" in said and "No worker" not in said
    pipeline.model.let_go.set()
    assert "no baseline" in pipeline.ask(pipeline.first, "--wait", 60, expect=64).err


@pytest.mark.parametrize("sees", ["tokens", "counts"])
def test_a_red_and_its_acceptance_in_every_form(pipeline, sees):
    baseline = pipeline.with_baseline(sees)
    red, files = pipeline.pull_request({"rude.txt": "Zeno"}), ("--junit", "gate.xml", "--markdown", "gate.md")
    said = pipeline.verdict(red, *files, "--suite", pipeline.repository / "suite.toml", expect=1).out
    assert said.startswith("Worse.") and ("greets" in said) == (sees == "tokens")
    assert (
        int(ElementTree.parse("gate.xml").getroot().get("failures"))
        and "Worse" in Path("gate.md").read_text()
    )

    (key,) = TRIALS.keys(pipeline.stored)
    accept_trial(pipeline.stored, key, against=baseline, consents=["worse"], by="anna", reason="Wanted")
    told = json.loads(pipeline.ask(red, *files, "--json", expect=0).out)
    assert (told["exit_code"], told["state"], told["accepted"], told["worse_cases"]) == (0, "worse", True, 1)
    assert (
        ElementTree.parse("gate.xml").getroot().get("failures") == "0"
        and "accepted" in Path("gate.md").read_text()
    )

    pipeline.owner("register", "--name", "support", "--run", key, "--disposition", "rejected")
    pipeline.ask(red, expect=1)


@pytest.mark.parametrize("gate", [pytest.param("rules", marks=pytest.mark.long), "evidence"])
def test_it_words_the_owners_verdict_and_works_none_out(pipeline, monkeypatch, gate):
    pipeline.with_baseline("tokens")
    pipeline.policy("--gate", gate)
    red, fetch = pipeline.pull_request({"rude.txt": "Zeno"}), OwnersServer.facts

    def with_what_no_projection_shows(owner, key):
        facts = fetch(owner, key)
        coverage = replace(facts.verdict.coverage, new_cases=7)
        fall = Fall("0" * 16, "A" * 22, False, 77, 1.0, 0.5)
        evidence = facts.evidence and replace(facts.evidence, falls=(fall,))
        return replace(facts, verdict=replace(facts.verdict, coverage=coverage), evidence=evidence)

    monkeypatch.setattr(OwnersServer, "facts", with_what_no_projection_shows)
    told = json.loads(pipeline.verdict(red, "--json", expect=1).out)
    assert told["sentence"].startswith("Worse.") and "7 cases are new." in told["sentence"]
    assert gate == "rules" or told["evidence"]["falls"][0]["cases"] == 77


def test_a_failure_stands_until_again_and_a_refusal_for_good(pipeline):
    pipeline.with_baseline()
    pipeline.configure(setup="echo The mirror is down; false")
    commit = pipeline.pull_request({"n": ""})
    failed = pipeline.verdict(commit, "--json", expect=2)
    assert json.loads(failed.out)["cause"] == "setup_failed" and "The mirror is down" in failed.err
    pipeline.configure(setup=None)
    assert "setup_failed" in pipeline.ask(commit, expect=2).out
    pipeline.verdict(commit, "--again", expect=0)
    pipeline.ask(commit, "--again", expect=0)

    assert "unknown_commit" in pipeline.verdict("f" * 40, expect=2).out
    pipeline.ask("e" * 40, expect=75)
    pipeline.owner("queue", "decline", pipeline.requests()[0]["id"])
    assert "declined" in pipeline.ask("e" * 40, "--again", expect=2).out


def test_what_is_refused(pipeline, monkeypatch):
    pipeline.work()
    assert "full id" in pipeline.ask(pipeline.first[:12], expect=64).err
    assert "one line" in pipeline.ask(pipeline.first, "--label", "a\nb", expect=64).err
    assert "carry all the cases out" in pipeline.policy("--house-sees", "tokens").err
    pipeline.policy("--daily-limit", 1)
    for _ in range(2):
        pipeline.ask(pipeline.first, expect=75)
    assert "daily limit" in pipeline.ask("e" * 40, expect=64).err
    pipeline.policy("--requests", "off")
    assert "takes no requests" in pipeline.ask(pipeline.first, expect=64).err
    monkeypatch.setenv("DIGLINE_TOKEN", pipeline.owner("token", "create", "--tenant", "acme").out)
    assert "--may-request" in pipeline.ask(pipeline.first, expect=64).err
    assert len(pipeline.requests()) == 1
    pipeline.server.url = pipeline.listener().url.replace("http:", "https:")
    assert "cannot be reached" in pipeline.ask(pipeline.first, expect=64).err


def test_again_retries_a_run_in_which_nothing_was_judged(pipeline):
    pipeline.with_baseline()
    pipeline.configure(services=[])
    commit = pipeline.pull_request({"n": ""})
    assert "add --again" in pipeline.verdict(commit, "--label", "PR 7", expect=2).out
    assert "only the services" in pipeline.owner("queue", "log", pipeline.requests()[0]["id"]).out
    pipeline.configure(services=[pipeline.model.service])
    pipeline.ask(commit, expect=2)
    assert (
        json.loads(pipeline.verdict(commit, "--again", "--json", expect=0).out)["request"]["label"] == "PR 7"
    )


def test_it_rides_out_an_erasure(pipeline, monkeypatch):
    pipeline.with_baseline()
    pipeline.run(commit := pipeline.pull_request({"n": ""}))
    real, left = full_status, [Conflict(say("Try again."))] * 2

    def during_an_erasure(*arguments):
        if left:
            raise left.pop()
        return real(*arguments)

    monkeypatch.setattr("digline.host.access.suite_view.full_status", during_an_erasure)
    pipeline.ask(commit, "--wait", 60, expect=0)
    assert not left
