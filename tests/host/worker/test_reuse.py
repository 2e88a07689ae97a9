import json

import pytest

from digline.host.activity import Actor
from digline.host.baselines.acceptance import accept_trial
from digline.host.requests.asking import run_again, run_now
from digline.store.baselines.baseline import read_baseline
from digline.store.requests.logs import RUN_LOGS
from digline.store.runs.documents import read_run, run_keys
from tools.forge import NAMES


def accept(pipeline, request):
    against = read_baseline(pipeline.stored).key
    accept_trial(
        pipeline.stored, request.run, against=against, consents=["worse"], by="anna", reason="Wanted"
    )


def test_an_amended_commit_gets_the_same_red_without_a_call_or_a_permission(pipeline):
    pipeline.with_baseline()
    red = pipeline.pull_request({"rude.txt": "Zeno"})
    first = json.loads(pipeline.verdict(red, "--json", expect=1).out)
    assert pipeline.calls_since()
    pipeline.policy("--requests", "ask")
    amended = pipeline.pull_request({"rude.txt": "Zeno"}, "In other words")
    again = json.loads(pipeline.verdict(amended, "--again", "--json", expect=1).out)
    assert again["run_key"] == first["run_key"] and again["request"]["reused"] and not pipeline.calls_since()

    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo")
    assert "waiting for the owner" in pipeline.verdict(red, expect=75).out


def test_a_merge_that_nobody_requests_becomes_the_run_once(pipeline):
    first = pipeline.with_baseline()
    trial = pipeline.run(commit := pipeline.pull_request({"rude.txt": "Zeno"}))
    assert pipeline.calls_since()
    pipeline.git("merge", "--ff-only", commit)
    pipeline.work(), pipeline.work()
    pipeline.run(pipeline.commit({}, "The same files"))
    copy, earlier = run_keys(pipeline.stored)
    assert earlier == first == read_baseline(pipeline.stored).key and not pipeline.calls_since()
    assert read_run(pipeline.stored, copy).results == read_run(pipeline.stored, trial.run).results
    verdict = json.loads(pipeline.owner("compare", "--name", "support", "--json", expect=1).out)
    assert verdict["run_key"] == copy and not verdict["edits_unknown"]


def test_a_revert_is_the_newest_run_again(pipeline):
    pipeline.with_baseline()
    pipeline.run(pipeline.commit({"rude.txt": "Zeno"}))
    assert pipeline.calls_since()
    pipeline.run(revert := pipeline.commit({"rude.txt": ""}))
    pipeline.owner("compare", "--name", "support", "--commit", revert)
    assert not pipeline.calls_since()


@pytest.mark.long
def test_an_acceptance_outlasts_its_baseline(pipeline):
    first = pipeline.with_baseline()
    accept(pipeline, pipeline.run(red := pipeline.pull_request({"rude.txt": "Zeno"})))
    pipeline.ask(red, expect=0)
    run_now(pipeline.stored, Actor(pipeline.store, "anna"))
    pipeline.work()
    pipeline.owner("promote", "--name", "support", "--run", "latest", "--replacing", first)
    second = read_baseline(pipeline.stored).key
    pipeline.work()
    assert pipeline.calls_since()
    assert "accepted" in pipeline.ask(red, expect=0).out
    pipeline.verdict(pipeline.merge(red), expect=0)
    assert read_baseline(pipeline.stored).key not in (first, second)


@pytest.mark.long
def test_a_trial_is_not_promoted_listed_or_kept_past_its_time(pipeline):
    first = pipeline.with_baseline()
    accept(pipeline, trial := pipeline.run(red := pipeline.pull_request({"rude.txt": "Zeno"})))
    named = ("--name", "support")
    assert (
        "is a trial"
        in pipeline.owner("promote", *named, "--run", trial.run, "--replacing", first, expect=64).err
    )
    assert (
        "trial"
        in pipeline.owner(
            "rejudge",
            "--suite",
            pipeline.repository / "suite.toml",
            "--cases",
            pipeline.cases,
            "--run",
            trial.run,
            expect=64,
        ).err
    )
    assert trial.run not in pipeline.owner("list", *named).out

    pipeline.owner("prune", *named, "--keep-days", 0)
    left = [
        path
        for path in (pipeline.store / ".digline/acme").rglob("*")
        if trial.run in path.name or trial.id in path.name
    ]
    assert left == [] and [each["commit"] for each in pipeline.requests()] == [pipeline.first]
    pipeline.owner("compare", *named)
    pipeline.verdict(red, expect=1)


def test_an_erased_person_leaves_the_logs_and_is_never_given_again(pipeline):
    pipeline.with_baseline()
    pipeline.verdict(
        commit := pipeline.pull_request({"rude.txt": "Zeno"}), "--label", "For ottavia-17", expect=1
    )
    assert len(RUN_LOGS.keys(pipeline.stored)) == 2
    pipeline.owner("erase", "--name", "support", "--case", "ottavia-17", "--yes")
    assert RUN_LOGS.keys(pipeline.stored) == [] and pipeline.calls_since()
    pipeline.verdict(commit, expect=1)
    files = [path for path in pipeline.store.rglob("*") if path.is_file()]
    assert [path for path in files if b"ttavia" in path.read_bytes()] == [] and pipeline.calls_since()


@pytest.mark.long
def test_a_trials_page_says_what_has_become_of_it(pipeline):
    pipeline.with_baseline()
    owner = pipeline.server.person("owner")

    def page(request):
        return owner.get(f"{pipeline.suite}/runs/{request.run}").text

    first = pipeline.run(red := pipeline.pull_request({"rude.txt": "Zeno"}))
    twin = pipeline.run(pipeline.pull_request({"rude.txt": "Zeno"}, "In other words"))
    assert "can accept it instead" in page(first)
    accept(pipeline, first)
    assert "this change passes" in page(first) and "need fixing" not in page(first)
    second = pipeline.request(run_again(pipeline.stored, Actor(pipeline.store, "anna"), first.id).id)
    pipeline.work()
    assert "were run again since" in page(first) and "this change passes" not in page(first)
    pipeline.verdict(twin.commit, expect=0)

    accept(pipeline, second := pipeline.request(second.id))
    pipeline.set_cases("Anna")
    assert "cases have changed since" in page(second)
    pipeline.set_cases(*NAMES)
    pipeline.merge(red)
    pipeline.work()
    assert "has been merged" in page(second) and "Review and accept" not in page(second)
    assert json.loads(pipeline.ask(red, "--json", expect=0).out)["cautions"] == []
