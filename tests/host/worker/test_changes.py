"""A pull request is one thing: it is judged for what it changes, allowed once, and decided once."""

import json
import re

import pytest

from digline.core.answers import answers_in
from digline.core.requests import Failure
from digline.host.activity import Actor
from digline.host.baselines.acceptance import accept_trial
from digline.host.baselines.decisions import decide
from digline.host.requests.asking import ask_as_house, decide_request, run_again
from digline.host.requests.board import list_requests
from digline.host.runs.lookup import find_key, judge_run
from digline.store.baselines.acceptances import read_acceptance
from digline.store.baselines.approvals import promotion_of, read_approval
from digline.store.baselines.baseline import read_baseline
from digline.store.name_table.tokens import resolving
from digline.store.runs.documents import read_run, run_keys
from digline.store.runs.journal_area import REQUEST_JOURNALS
from tests.support.builders import eventually

# It is rude to those who have a file in rude/, and to those whom the model names.
RUDE = """
import json, urllib.request
named = json.load(urllib.request.urlopen(os.environ["MODEL"] + case.id))
if os.path.exists(f"rude/{case.vars['name']}") or case.vars["name"] in named:
    return Response("Go away")
"""


@pytest.fixture
def approved(pipeline):
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo")
    pipeline.use_function(RUDE)
    key = pipeline.with_baseline()
    pipeline.work()
    pipeline.calls_since()
    return key


def rude(*names):
    return {f"rude/{name}": "" for name in names}


def told(pipeline, commit, change="", *, expect):
    """Its JSON, with the names of the cases that got worse."""
    ask_as_house(pipeline.stored, Actor(pipeline.store, "house"), commit, "", again=False, change=change)
    pipeline.work()
    found = json.loads(pipeline.ask(commit, "--json", expect=expect).out)
    with resolving(pipeline.stored) as names:
        return found | {"named": {names("case", each["token"])[:-3] for each in found["request"]["worse"]}}


def accept(pipeline, commit):
    key = next(each["run"] for each in pipeline.requests() if each["commit"] == commit)
    against = read_baseline(pipeline.stored).key
    key = find_key(pipeline.stored, key)
    accept_trial(pipeline.stored, key, against=against, consents=["worse"], by="anna", reason="Wanted")
    return key


def test_a_fall_on_the_branch_is_named_there_and_excuses_only_its_own_cases(pipeline, approved):
    bad = pipeline.commit(rude("Zeno"))
    assert told(pipeline, bad, expect=1)["request"]["suspects"] == [bad]
    assert told(pipeline, pipeline.commit({"README": ""}), expect=1)["request"]["suspects"] == [bad]
    found = told(pipeline, harmless := pipeline.pull_request({"NEWS": ""}), expect=0)
    assert (found["cautions"], found["request"]["discounted"]) == (["inherited"], ["contains"])
    assert (
        "worse than in the baseline on this check, and are not counted: contains."
        in pipeline.ask(harmless, expect=0).out
    )
    assert told(pipeline, pipeline.pull_request(rude("Anna")), expect=1)["named"] == {"anna"}


def test_a_drift_is_named_and_excuses_nothing_once_it_is_over(pipeline, approved):
    pipeline.model.reply = ["Zeno"]
    assert told(pipeline, pipeline.commit({"README": ""}), expect=1)["cautions"] == ["drift"]
    assert "The code is not at fault" in pipeline.server.person("owner").get("/").text
    assert told(pipeline, pipeline.pull_request({"NEWS": ""}), expect=0)["cautions"] == ["drift"]
    assert told(pipeline, pipeline.pull_request(rude("Anna")), expect=1)["named"] == {"anna"}
    pipeline.model.reply = []
    assert told(pipeline, pipeline.pull_request(rude("Zeno")), expect=1)["named"] == {"zeno"}


@pytest.mark.long
def test_a_drift_that_a_trial_meets_is_on_the_overview_and_is_not_held_against_it_later(pipeline, approved):
    pipeline.model.reply = ["Zeno"]
    assert told(pipeline, harmless := pipeline.pull_request({"NEWS": ""}), expect=0)["cautions"] == ["drift"]
    overview = pipeline.server.person("owner").get("/").text
    assert "the approved code does worse than it did" in overview and "Nothing got worse" not in overview
    for role in ("reader", "house"):
        page = pipeline.server.person(role).get("/").text
        assert "Since the last run of the application" in page and "Nothing got worse" not in page
    pipeline.model.reply = []
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida")
    assert told(pipeline, harmless, expect=0)["cautions"] == []
    assert "service has changed" not in pipeline.server.person("owner").get("/").text
    newest = next(
        row for row in list_requests(pipeline.stored, 0, 10, None, whole=True).ended if row.status.trial
    )
    page = pipeline.server.person("owner").get(f"/tenants/acme/suites/support/runs/{newest.request.run}")
    assert "added or edited since the approval" in page.text


@pytest.mark.long
def test_answers_from_a_drift_are_not_held_against_a_later_baseline(pipeline, approved):
    pipeline.model.reply = ["Zeno"]
    assert told(pipeline, harmless := pipeline.pull_request({"NEWS": ""}), expect=0)["cautions"] == ["drift"]
    pipeline.model.reply = []
    key = pipeline.run(pipeline.commit({"README": ""})).run
    pipeline.owner("promote", "--name", "support", "--run", key, "--replacing", approved)
    assert "makes answers worse" not in pipeline.server.person("owner").get("/").text
    assert told(pipeline, harmless, expect=0)["worse_cases"] == 0


@pytest.mark.long
def test_a_controls_answers_from_one_drift_excuse_nothing_in_the_next(pipeline):
    names = [f"Guest{letter}" for letter in "abcdefghijkl"]
    pipeline.set_cases(*names)
    pipeline.use_function(RUDE)
    pipeline.with_baseline()
    pipeline.model.reply = names[:3]
    told(pipeline, pipeline.pull_request({"NEWS": ""}), expect=0)
    pipeline.model.reply = names[3:6]
    assert told(pipeline, pipeline.pull_request(rude(*names[:3])), expect=1)["named"] == {
        "guesta",
        "guestb",
        "guestc",
    }
    pipeline.model.reply = names[6:8]
    told(pipeline, pipeline.pull_request({"README": ""}), expect=0)


def test_code_that_is_at_fault_during_a_drift_is_not_cleared(pipeline, approved):
    pipeline.model.reply = ["Zeno"]
    assert told(pipeline, pipeline.pull_request(rude("Anna")), expect=1)["cautions"] == ["partly_drift"]
    for files in (rude("Anna"), {"README": ""}):
        found = told(pipeline, pipeline.commit(files), expect=1)
        assert found["cautions"] == ["partly_drift"] and found["request"]["suspects"]
    assert told(pipeline, pipeline.pull_request({"NEWS": ""}), expect=0)["cautions"] == ["drift", "inherited"]
    overview = pipeline.server.person("owner").get("/").text
    assert "worse through its code, and through a change" in overview and "not at fault" not in overview


def test_a_drift_that_is_over_is_not_copied_to_the_branch(pipeline, approved):
    pipeline.model.reply = ["Zeno"]
    assert told(pipeline, change := pipeline.pull_request({"NEWS": ""}), expect=0)["cautions"] == ["drift"]
    owner, key = pipeline.server.person("owner"), pipeline.requests()[0]["run"]
    report = owner.get(f"{pipeline.suite}/runs/{key}").text
    assert "1 case is worse than in the baseline, and is not counted." in report
    assert "known failure still" not in report and 'id="known"' not in report
    case = owner.get(re.search(r'href="([^"]+/cases/[^"]+)"[^\n]*zeno', report)[1].replace("&amp;", "&")).text
    assert "Without this change" in case and "is not counted against this run" in case
    for person in (owner, pipeline.server.person("house")):
        assert "a service has changed" in person.get(f"{pipeline.suite}/runs/latest").text
    file = owner.get(f"{pipeline.suite}/runs/{key}/report.html").text
    assert (
        "has another cause" in file
        and ">Baseline<" not in file.partition('id="cases"')[2].partition('id="reading"')[0]
    )
    pipeline.model.reply = []
    assert told(pipeline, pipeline.merge(change), expect=0)["cautions"] == []


def test_a_red_change_still_waits_when_the_cases_change(pipeline, approved):
    told(pipeline, pipeline.pull_request(rude("Zeno")), "12", expect=1)
    assert "makes answers worse (1 case)" in pipeline.server.person("owner").get("/").text
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida")
    assert re.search(
        "#12 .*: it waited for your decision", page := pipeline.server.person("owner").get("/").text
    )
    assert "that has not been run" in page and "Nothing needs doing" not in page
    assert "that has not been run" in pipeline.server.person("house").get("/").text


@pytest.mark.long
def test_a_trial_keeps_the_verdict_of_its_day_in_the_list(pipeline, approved):
    told(pipeline, pipeline.pull_request(rude("Zeno")), expect=1)
    key = pipeline.run(pipeline.commit({**rude("Zeno"), "README": ""})).run
    pipeline.owner("promote", "--name", "support", "--run", key, "--replacing", approved)
    [trial] = [
        row for row in list_requests(pipeline.stored, 0, 10, None, whole=True).ended if row.status.trial
    ]
    assert trial.status.result.state == "worse"


def test_a_control_that_cannot_be_run_excuses_nothing(pipeline, approved):
    suite = (pipeline.repository / "suite.py").read_text()
    pipeline.commit({"suite.py": "raise OSError", **rude("Zeno")})
    assert told(pipeline, pipeline.pull_request({"suite.py": suite}), expect=1)["named"] == {"zeno"}


def test_losing_a_gain_stops_a_change_and_is_a_caution_on_the_branch(pipeline):
    pipeline.use_function("if case.id == 'zeno-17' and not open('off').read(): return Response('No')")
    pipeline.commit({"off": ""})
    pipeline.with_baseline()
    assert told(pipeline, pipeline.commit({"off": "yes"}), expect=0)["better_cases"] == 1
    assert told(pipeline, pipeline.pull_request({"off": "", "NEWS": ""}), expect=1)["named"] == {"zeno"}
    assert told(pipeline, pipeline.commit({"off": "", "README": ""}), expect=0)["cautions"] == ["gain_lost"]


def test_only_a_new_case_is_asked_again_and_no_result_passes_for_it_before(pipeline, approved):
    change = pipeline.pull_request(rude("Ida"))
    first = pipeline.run(change).id
    pipeline.policy("--requests", "ask")
    pipeline.calls_since()
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida")
    lapsed = pipeline.api.get(f"/api/v1{pipeline.suite}/requests/{first}").json()
    assert (lapsed["lapsed"], lapsed["exit_code"]) == ("cases_changed", 2)
    found = told(pipeline, change, expect=1)
    assert found["named"] == {"ida"} and found["carried"]
    assert len({*pipeline.model.calls}) == 1 and pipeline.calls_since() < 5 + 1 + 20
    assert read_baseline(pipeline.stored).key == approved
    key = next(each["run"] for each in pipeline.requests() if each["commit"] == change)
    for ending in ("", "/report.html"):
        report = pipeline.server.person("owner").get(f"{pipeline.suite}/runs/{key}{ending}").text
        assert "4 cases were not asked anew" in report and "This is a trial." in report
        assert "answers, counting those of the earlier run." in report and " calls." not in report
    assert "answers from an earlier run" in pipeline.ask(change, expect=1).out
    assert "4 cases were not asked anew" in pipeline.server.person("owner").get(pipeline.suite).text


@pytest.mark.long
def test_carried_answers_leave_a_new_case_its_calls(pipeline):
    names = [f"Name{n}" for n in range(60)]
    pipeline.set_cases(*names)
    pipeline.use_function(RUDE)
    pipeline.with_baseline()
    change = pipeline.pull_request(rude(*names, "Ida"))
    assert judge_run(pipeline.stored, pipeline.run(change).run).evidence.summary.calls == 400  # the bound
    pipeline.set_cases(*names, "Ida")
    pipeline.work()
    [ida] = (c for c in read_run(pipeline.stored, pipeline.run(change).run).results if c.case_id == "ida-17")
    assert answers_in(ida) >= 5


@pytest.mark.long
def test_one_unlucky_answer_to_a_new_case_is_not_called_failing(pipeline):
    body = """
import pathlib
mark = pathlib.Path("/tmp") / case.id
if case.id == "ugo-17" or (case.id == "ida-17" and not mark.exists()):
    return mark.touch() or Response("Go away")
"""
    pipeline.use_function(body)
    pipeline.with_baseline()
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ida", "Ugo")
    edits = judge_run(pipeline.stored, pipeline.run(pipeline.commit({"README": ""})).run).edits
    assert (edits.covered, edits.covered_failing) == (2, 1)


@pytest.mark.long
def test_a_verdict_that_rests_on_other_commits_answers_outlasts_edits_and_erasures(pipeline, approved):
    def verdict(key):
        return judge_run(pipeline.stored, key).verdict

    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida", "Lea")
    pipeline.model.reply = ["Zeno", "Ida"]
    key = pipeline.run(pipeline.pull_request({"NEWS": ""})).run
    first = verdict(key)
    assert (first.exit_code, first.cautions, first.coverage.new_cases) == (0, ["drift"], 0)
    pipeline.cases.write_text(
        pipeline.cases.read_text().replace('"Lea"', '"Leah"').replace('"Ugo"', '"Zeno"')
    )
    pipeline.work()
    assert verdict(key) == first
    for id in ("zeno-17", "ida-17", "ugo-17"):
        pipeline.owner("erase", "--name", "support", "--case", id, "--yes")
    assert verdict(key).tally == first.tally and verdict(key).evidence == first.evidence


def test_a_lapsed_trial_reads_as_lapsed_for_the_house_and_as_in_its_day_for_the_owner(pipeline, approved):
    change, pipeline.model.reply = pipeline.pull_request({"NEWS": ""}), ["Zeno"]
    key, asked = pipeline.run(change).run, told(pipeline, change, expect=0)["request"]
    shown, pipeline.model.reply = asked["run"], []
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida")
    newer = pipeline.run(pipeline.git("rev-parse", "main")).run
    pipeline.owner("promote", "--name", "support", "--run", newer, "--replacing", approved)
    gate = pipeline.api.get(f"/api/v1{pipeline.suite}/runs/{shown}/gate").json()
    assert (gate["lapsed"], gate["exit_code"], gate["cautions"]) == ("cases_changed", 2, ["drift"])
    status = pipeline.api.get(f"/api/v1{pipeline.suite}/requests/{asked['id']}").json()
    assert (status["exit_code"], status["result"]["cautions"], status["worse"]) == (2, ["drift"], [])
    for role, run in (("house", shown), ("owner", key)):
        page = pipeline.server.person(role).get(f"{pipeline.suite}/runs/{run}").text
        assert "no longer counts" in page and "not tried" not in page
    owner, form = pipeline.server.person("owner"), f"{pipeline.suite}/runs/{key}/accept"
    assert "passes for it" not in owner.get(form).text and "cannot be accepted" in owner.get(form).text
    assert (
        owner.submit(f"{pipeline.suite}/runs/{key}", form, replacing=newer, reason="Late").status_code == 409
    )
    downloaded = owner.get(f"{pipeline.suite}/runs/{key}/report.html").text
    written = pipeline.owner("report", "--locale", "en", "--name", "support", "--run", key, expect=2).out
    for report in (page, downloaded, written):
        assert "No longer counts. At the time: Not worse" in report and "hero tone-neutral" in report
        assert "This is a drift" in report
    for command in ("compare", "explain"):
        assert "no longer counts" in pipeline.owner(command, "--name", "support", "--run", key, expect=64).err


@pytest.mark.long
def test_the_houses_page_of_an_earlier_run_keeps_the_verdict_of_its_day(pipeline, approved):
    shown = told(pipeline, pipeline.commit(rude("Zeno")), expect=1)["request"]["run"]
    newer = pipeline.run(pipeline.commit({"README": ""})).run
    pipeline.owner("promote", "--name", "support", "--run", newer, "--replacing", approved)
    for page in (pipeline.suite, f"{pipeline.suite}/runs/{shown}"):
        assert "1 case got worse" in pipeline.server.person("house").get(page).text


def test_a_newer_commit_replaces_an_older_and_one_permission_covers_the_change(pipeline, approved):
    pipeline.policy("--requests", "ask")
    older = pipeline.pull_request({"prompt.md": "Be brief"})
    newer = pipeline.pull_request({"prompt.md": "Be kind"}, on=older)
    for commit in (newer, older):
        pipeline.ask(commit, "--change", 7, expect=75)
    pipeline.work()
    replaced, waiting = (pipeline.request(each["id"]) for each in pipeline.requests()[:2])
    assert (replaced.commit, replaced.failure) == (
        older,
        Failure("replaced"),
    ) and "+Be kind" in waiting.facts.difference
    assert f"{newer[:8]}, has taken its place" in pipeline.ask(older, expect=2).out
    owner = pipeline.server.person("owner")
    assert owner.get("/").text.count("it waits for your permission") == 1
    owner.submit(f"{pipeline.suite}/requests/{waiting.id}", decision="allowed", scope="change")
    last = pipeline.pull_request({"prompt.md": "Be very kind"}, on=newer)
    told(pipeline, last, "7", expect=0)
    assert owner.get(f"{pipeline.suite}/requests").text.count("2 earlier requests") == 1
    told(pipeline, pipeline.pull_request({"other": ""}), "8", expect=75)

    pipeline.git("merge", "--squash", last)
    head = pipeline.commit({})
    pipeline.work()
    pipeline.ask(head, expect=0)
    pipeline.commit({"unread": ""})
    pipeline.work()
    assert pipeline.requests()[0]["state"] == "waiting" and "Nothing needs doing" not in owner.get("/").text


@pytest.mark.parametrize("order", ["before", pytest.param("after", marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "how", ["squash", *(pytest.param(h, marks=pytest.mark.long) for h in ("merge", "rebase"))]
)
def test_an_acceptance_becomes_the_baseline_however_it_is_merged(pipeline, approved, how, order):
    wanted, other = pipeline.pull_request(rude("Zeno")), pipeline.pull_request({"README": ""})
    told(pipeline, wanted, expect=1)
    accept(pipeline, wanted)
    if order == "before":
        pipeline.merge(other)
    steps = {
        "merge": ("merge", "--no-ff"),
        "squash": ("merge", "--squash"),
        "rebase": ("cherry-pick", "--no-commit"),
    }
    pipeline.git(*steps[how], wanted)
    pipeline.commit({})
    if order == "after":
        pipeline.merge(other)
    pipeline.work()
    baseline = read_baseline(pipeline.stored)
    assert baseline.git_commit == pipeline.git("rev-parse", "main")
    assert read_approval(pipeline.stored, promotion_of(baseline)).by == "anna"


def test_an_acceptance_holds_for_its_change_alone_and_only_for_what_was_accepted(pipeline, approved):
    wanted = pipeline.pull_request(rude("Zeno"))
    told(pipeline, wanted, "7", expect=1)
    key = accept(pipeline, wanted)
    pipeline.work()
    pipeline.run(pipeline.commit({"README": ""}))
    pipeline.owner("promote", "--name", "support", "--run", "latest", "--replacing", approved)
    second = read_baseline(pipeline.stored).key
    told(pipeline, wanted, expect=0)
    later = pipeline.pull_request(rude("Zeno") | {"NEWS": ""})
    assert told(pipeline, later, "7", expect=0)["accepted"]
    assert told(pipeline, pipeline.pull_request(rude("Zeno", "Ugo")), "7", expect=1)["named"] == {"ugo"}
    told(pipeline, pipeline.pull_request(rude("Zeno") | {"OTHER": ""}), "8", expect=1)

    pipeline.merge(later)
    assert told(pipeline, pipeline.commit(rude("Anna")), expect=1)["named"] == {"anna"}
    assert read_baseline(pipeline.stored).key == second != run_keys(pipeline.stored)[0]
    decide(pipeline.stored, key, "rejected", by="anna", reason="After all")
    told(pipeline, later, expect=1)


def test_a_rejection_is_told_and_a_cancelled_rerun_leaves_the_result(pipeline, approved):
    request = pipeline.run(commit := pipeline.pull_request({"README": ""}))
    again = run_again(pipeline.stored, anna := Actor(pipeline.store, "anna"), request.id)
    decide_request(pipeline.stored, anna, again.id, "cancelled")
    pipeline.ask(commit, expect=0)
    decide(pipeline.stored, request.run, "rejected", by="anna", reason="Not now")
    assert "rejected this change" in pipeline.ask(commit, expect=1).out


def test_a_rejection_outlasts_new_cases_and_commits_until_an_owner_decides_again(pipeline, approved):
    commit = pipeline.pull_request({"NEWS": "one"})
    told(pipeline, commit, "7", expect=0)
    decide(pipeline.stored, pipeline.run(commit).run, "rejected", by="anna", reason="Not now")
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ugo", "Ida")
    shown = told(pipeline, commit, "7", expect=1)["request"]
    key, owner = find_key(pipeline.stored, shown["run"]), pipeline.server.person("owner")
    written = pipeline.owner("report", "--locale", "en", "--name", "support", "--run", key, expect=1).out
    for report in (
        written,
        *(owner.get(f"{pipeline.suite}/runs/{key}{end}").text for end in ("", "/report.html")),
    ):
        assert report.count("anna rejected this") == 1 and "Not now" in report and "What to do" not in report
    page = pipeline.server.person("house").get(f"{pipeline.suite}/runs/{shown['run']}").text
    assert "rejected this change" in page and "anna" not in page and "Not now" not in page
    gate = pipeline.api.get(f"/api/v1{pipeline.suite}/runs/{shown['run']}/gate").json()
    assert (gate["rejected"], gate["exit_code"]) == (True, 1)
    assert "rejected" in pipeline.owner("compare", "--name", "support", "--run", key, expect=64).err

    assert "has changed since" not in owner.get("/").text

    same, later = pipeline.pull_request({"NEWS": "one"}, "Again"), pipeline.pull_request({"NEWS": "two"})
    for each, change in ((same, "8"), (later, "7")):
        assert told(pipeline, each, change, expect=1)["request"]["rejected"]
    assert owner.get("/").text.count("it was rejected, has changed since") == 1
    told(pipeline, pipeline.pull_request({"OTHER": ""}), "9", expect=0)
    pipeline.edit_case("Ida")
    assert owner.get("/").text.count("it waited for your decision") == 1
    told(pipeline, later, "7", expect=1)
    accept(pipeline, later)
    pipeline.ask(later, expect=0)
    assert "has changed since" not in owner.get("/").text


def test_an_acceptance_outlasts_an_edit_and_not_the_rejection_of_a_later_commit(pipeline, approved):
    told(pipeline, wanted := pipeline.pull_request(rude("Zeno")), "7", expect=1)
    accept(pipeline, wanted)
    pipeline.work()
    pipeline.edit_case("Zeno")
    later = told(pipeline, pipeline.pull_request({"NEWS": ""}, on=wanted), "7", expect=0)["request"]
    decide(pipeline.stored, find_key(pipeline.stored, later["run"]), "rejected", by="anna", reason="No")
    assert told(pipeline, pipeline.pull_request({"OTHER": ""}, on=wanted), "7", expect=1)["named"] == {"zeno"}


@pytest.mark.long
def test_what_an_accepted_case_passed_is_not_asked_of_it_once_it_is_edited(pipeline):
    names = [f"Name{n}" for n in range(16)]
    pipeline.set_cases(*names)
    pipeline.use_function(RUDE + 'if "edited" in case.vars:\n    return Response("Go away")\n')
    pipeline.with_baseline()
    told(pipeline, wanted := pipeline.pull_request(rude(*names[:8])), "7", expect=1)
    assert len(read_acceptance(pipeline.stored, accept(pipeline, wanted)).worse) == 16  # the whole fell
    pipeline.work()
    pipeline.edit_case(names[-1])
    assert told(pipeline, wanted, "7", expect=0)["cautions"] == ["accepted"]


@pytest.mark.long
def test_an_acceptance_is_spent_once_its_change_is_merged(pipeline, approved):
    told(pipeline, wanted := pipeline.pull_request(rude("Zeno")), "fix", expect=1)
    accept(pipeline, wanted)
    pipeline.merge(wanted)
    pipeline.work()
    pipeline.git("rm", "rude/Zeno")
    mended = pipeline.run(pipeline.commit({})).run
    pipeline.owner(
        "promote", "--name", "support", "--run", mended, "--replacing", read_baseline(pipeline.stored).key
    )
    again = pipeline.pull_request(rude("Zeno") | {"NEWS": ""})
    assert told(pipeline, again, "fix", expect=1)["named"] == {"zeno"}


# It calls the model for each answer and each score, and is rude to all during a drift.
CALLING = """
import json, os, urllib.request
from digline.core import Contains, JudgeReply, LlmRubric
from digline.run import Case, Response, Suite

def call(what):
    return json.load(urllib.request.urlopen(os.environ["MODEL"] + what))

def target(case):
    return Response("Go away" if call(os.environ["DIGLINE_COMMIT"]) else f"Hello {case.vars['name']}")

def judge(prompt):
    call("judge")
    return JudgeReply(1.0, "Fine")

checks = [Contains("Hello"), MORE]
suite = Suite("acme", "staging", "support", checks, [Case("placeholder")], record_responses=True)
"""


@pytest.mark.parametrize(
    "during",
    [
        "a control's",
        *(pytest.param(each, marks=pytest.mark.long) for each in ("its own answers", "its own checks")),
    ],
)
def test_a_killed_worker_repeats_only_the_calls_in_flight(pipeline, during):
    pipeline.set_cases(*(f"Person{n}" for n in range(20)))
    pipeline.configure(file="suite.py", start=None, ready=None)
    pipeline.commit({"suite.py": CALLING.replace("MORE", "")})
    pipeline.with_baseline()
    pipeline.work()
    pipeline.model.reply = during == "a control's"
    rules = (
        {"suite.py": CALLING.replace("MORE", "LlmRubric('Kind?', judge, 0.5, 0.1)")}
        if "checks" in during
        else {}
    )
    whole, killed = (pipeline.pull_request({"NEWS": str(n), **rules}) for n in range(2))
    pipeline.calls_since()
    pipeline.add(whole)
    pipeline.start_worker("--once").wait()  # a process of its own, which shares no control's answers
    needed = pipeline.calls_since()

    pipeline.model.hold_at = int(needed * 0.9)
    request_id, worker = pipeline.add(killed), pipeline.start_worker()
    eventually(lambda: not pipeline.model.let_go.is_set())
    worker.kill(), worker.wait()
    pipeline.model.let_go.set()
    pipeline.start_worker("--once").wait()
    assert pipeline.request(request_id).state == "done"
    assert needed < pipeline.calls_since() <= needed + 2  # one is judged while the next is asked
    first, second = (json.loads(pipeline.ask(each, "--json", expect=0).out) for each in (whole, killed))
    assert first["cautions"] == second["cautions"]
    assert not REQUEST_JOURNALS.keys(pipeline.stored)


def test_an_erasure_goes_before_the_queue_and_a_waiting_request_rides_it_out(pipeline, approved):
    pipeline.model.let_go.clear()
    first, *others = (pipeline.pull_request({"NEWS": str(n)}) for n in range(3))
    ids = [pipeline.add(commit) for commit in (first, *others)]
    pipeline.start_worker()
    eventually(lambda: pipeline.model.calls)
    pipeline.owner("erase", "--name", "support", "--case", "ugo-17", "--yes")
    pipeline.model.let_go.set()
    eventually(lambda: all(pipeline.request(each).state == "done" for each in ids))
    assert not any("ugo" in call for call in pipeline.model.calls)
    assert [pipeline.request(each).interruptions for each in ids] == [0, 0, 0]


@pytest.mark.long
def test_a_head_that_was_run_twice_is_unrun_once_the_cases_change(pipeline, approved):
    people = [pipeline.server.person(role) for role in ("owner", "house")]
    people[0].submit(pipeline.suite, f"{pipeline.suite}/requests")
    pipeline.work()
    assert len(run_keys(pipeline.stored)) == 2
    assert not any("has not been run" in each.get("/").text for each in people)
    pipeline.set_cases("Anna", "Ida")
    assert all("has not been run" in each.get("/").text for each in people)


@pytest.mark.long
def test_running_a_commit_is_not_shown_as_having_allowed_it(pipeline, approved):
    pipeline.policy("--requests", "ask")
    pipeline.commit({"unread": ""})
    editor = pipeline.server.person("editor")
    for _ in range(2):
        editor.submit(pipeline.suite, f"{pipeline.suite}/requests")
        pipeline.work()
    pipeline.set_cases("Anna", "Ida")
    pipeline.work()
    page = editor.get(f"{pipeline.suite}/requests").text
    assert page.count("Covered by an earlier request") == 1 and "Allowed by editor" not in page
