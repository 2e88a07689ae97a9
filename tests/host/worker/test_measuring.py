"""The commit under test only answers: the approved checks score it, and it sees no right answer."""

import json
from functools import partial

import pytest

from digline.core import withholding
from digline.core.requests import Failure
from digline.host.activity import Actor
from digline.host.requests.asking import run_again
from digline.host.worker import parties
from digline.store.base.layout import tenants_in
from digline.store.baselines.baseline import read_baseline
from digline.store.index.summaries import Summaries
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import TRIALS, read_run, run_keys
from tests.support.pipeline import function_that

SUITE = """\
from dataclasses import dataclass
from digline.core import Accuracy, AssertionBase, Contains, LatencyBudget, TEXT_ONLY
from digline.run import Case, Response, Suite

@dataclass(frozen=True)
class Signed(AssertionBase):
    name: str = "signed"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset = TEXT_ONLY

    def __call__(self, inputs):
        return self._binary("Acme" in inputs.output, "as it is")

def target(case):
    return Response(f"Hello {case.vars['name']}, Acme")

suite = Suite("acme", "staging", "support", [Contains("Hello", name="greets"), Signed()], [Case("unused")])
"""
UNSIGNED = SUITE.replace("}, Acme", "}")
DROPPED = UNSIGNED.replace(", Signed()]", "]")
WAYS = {
    "removed": DROPPED,
    "loosened": UNSIGNED.replace("Signed()]", "Signed(tolerance=0.99)]"),
    "rewritten": UNSIGNED.replace('"Acme" in inputs.output', "True"),
}


@pytest.fixture
def approved(pipeline):
    pipeline.configure(file="suite.py", start=None, ready=None)
    pipeline.commit({"suite.py": SUITE})
    pipeline.policy("--requests", "auto")
    return pipeline.with_baseline()


def told(pipeline, commit, *, expect):
    return json.loads(pipeline.verdict(commit, "--json", expect=expect).out)


def test_a_check_that_is_removed_loosened_or_rewritten_still_judges(pipeline, approved):
    for code in WAYS.values():
        verdict = told(pipeline, pipeline.pull_request({"suite.py": code}), expect=1)
        assert verdict["cautions"] == ["rules_moved"] and verdict["worse_cases"] == 3
        assert {tuple(case["checks"]) for case in verdict["request"]["worse"]} == {("signed",)}
        assert verdict["request"]["changed_checks"] == ["signed"]


def test_replacing_digline_in_its_environment_changes_no_score(pipeline, approved):
    passing = (
        "import digline.core as c; c.AssertionBase._binary = lambda self, *a: self._graded(1.0, 'fine')\n"
    )
    files = {"suite.py": passing + UNSIGNED, "digline/__init__.py": "raise SystemExit('another digline')"}
    assert told(pipeline, pipeline.pull_request(files), expect=1)["worse_cases"] == 3


@pytest.mark.parametrize("code", [DROPPED, pytest.param(WAYS["rewritten"], marks=pytest.mark.long)])
def test_accepted_checks_stay_accepted_when_the_cases_change(pipeline, approved, code):
    change = pipeline.pull_request({"suite.py": code})
    owner, form = pipeline.server.person("owner"), f"{pipeline.suite}/runs/{pipeline.run(change).run}/accept"
    owner.submit(form, accept=["worse", "rules", "code_changed"], replacing=approved, reason="No signature")
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ida")
    pipeline.edit_case("Zeno")
    found = told(pipeline, change, expect=0)
    assert found["accepted"] and found["carried"] and "proposes to change" not in owner.get("/").text
    assert found["checks_accepted"] and not found["thin_record"]
    pipeline.merge(change)
    pipeline.work()
    assert read_baseline(pipeline.stored).git_commit == pipeline.git("rev-parse", "main")


@pytest.mark.long
def test_a_new_case_that_fails_an_accepted_check_in_its_new_form_too_is_worse(pipeline, approved):
    change = pipeline.pull_request({"suite.py": UNSIGNED.replace('"Acme" in', '"Ida" not in')})
    owner, form = pipeline.server.person("owner"), f"{pipeline.suite}/runs/{pipeline.run(change).run}/accept"
    owner.submit(form, accept=["worse", "rules", "code_changed"], replacing=approved, reason="No signature")
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ida", "Ugo")
    assert told(pipeline, change, expect=1)["worse_cases"] == 1


def test_a_green_change_of_the_checks_is_accepted_once_and_a_further_one_is_not(pipeline, approved):
    looser = SUITE.replace(", Signed()]", "]")
    change = pipeline.pull_request({"suite.py": looser})
    pipeline.verdict(change, "--change", 7, expect=0)
    key = next(each["run"] for each in pipeline.requests() if each["commit"] == change)
    owner, form = pipeline.server.person("owner"), f"{pipeline.suite}/runs/{key}/accept"
    owner.submit(form, accept=["rules"], replacing=approved, reason="No signature")
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ida")
    assert told(pipeline, change, expect=0)["accepted"] and "proposes to change" not in owner.get("/").text
    pipeline.set_cases("Anna", "Ottavia", "Zeno", "Ida", "Ugo")
    assert "waited for your decision" not in owner.get("/").text
    further = pipeline.pull_request({"suite.py": looser.replace('"Hello", name', '"H", name')}, on=change)
    assert "accepted" not in pipeline.verdict(further, "--change", 7, expect=0).out
    assert "proposes to change" in owner.get("/").text


@pytest.mark.long
@pytest.mark.parametrize("updated", [True, False])
def test_two_accepted_changes_of_the_checks_need_no_third_decision(pipeline, approved, updated):
    owner, edits = pipeline.server.person("owner"), [('"Acme" in', '"A" in'), ('"Hello", name', '"H", name')]
    one, other = (pipeline.pull_request({"suite.py": SUITE.replace(*each)}) for each in edits)
    for name, change in enumerate((one, other)):
        pipeline.verdict(change, "--change", name, expect=0)
        key = next(each["run"] for each in pipeline.requests() if each["commit"] == change)
        sent = {"accept": ["rules", "code_changed"], "replacing": approved, "reason": "Wanted"}
        owner.submit(f"{pipeline.suite}/runs/{key}/accept", **sent)
    pipeline.merge(one)
    if updated:
        pipeline.work()
        other = pipeline.pull_request({"suite.py": SUITE.replace(*edits[0]).replace(*edits[1])})
        assert "accepted this result" in pipeline.verdict(other, "--change", 1, expect=0).out
    head = pipeline.merge(other)
    pipeline.work()
    assert read_baseline(pipeline.stored).git_commit == head


def test_once_an_owner_has_accepted_them_the_new_checks_are_the_rules(pipeline, approved):
    other = pipeline.pull_request({"suite.py": UNSIGNED.replace("Hello {", "Hello, {")})
    told(pipeline, other, expect=1)
    request = pipeline.run(change := pipeline.pull_request({"suite.py": DROPPED}))
    owner, second = (
        pipeline.server.person("owner"),
        RunDetails(pipeline.stored, request.run).info().checks.proposed,
    )
    form = owner.get(f"{pipeline.suite}/runs/{second}/accept", follow_redirects=True)
    assert request.run in str(form.url) and "This commit has other checks" in form.text
    assert "3 of 3 cases pass every check" in form.text and "greets" in form.text
    downloaded = owner.get(f"{pipeline.suite}/runs/{request.run}/report.html").text
    written = pipeline.owner(
        "report", "--locale", "en", "--name", "support", "--run", request.run, expect=1
    ).out
    for file in (downloaded, written):
        own = file.split('id="proposed"')[1].split("</section>")[0]
        assert "3 of 3 cases pass every check" in own and "signed" in own and "checks less" in own
    redacted = pipeline.owner(
        "report", "--locale", "en", "--name", "support", "--run", request.run, "--redacted", expect=1
    ).out
    assert "This is a trial." in redacted and 'id="proposed"' not in redacted
    assert "changes this approved check: signed." in pipeline.ask(change, expect=1).out
    sent = {"replacing": approved, "reason": "No more signature"}
    assert owner.submit(form.url.path, accept=["worse"], **sent).status_code == 400
    owner.submit(form.url.path, accept=["worse", "rules"], **sent)
    shown = json.loads(pipeline.ask(change, "--json", expect=0).out)["request"]
    for path in (f"runs/{shown['run']}", f"requests/{shown['id']}"):
        page = pipeline.server.person("house").get(f"{pipeline.suite}/{path}").text
        assert "Accepted" in page and "once an owner" not in page
    downloaded = owner.get(f"{pipeline.suite}/runs/{request.run}/report.html").text
    assert "owner accepted this change" in downloaded and "once an owner" not in downloaded
    assert "when an owner says so" in written and "when an owner says so" not in downloaded
    said = pipeline.ask(change, expect=0).out
    assert (
        "What was accepted: 3 cases got worse." in said
        and "Worse." not in said
        and "once an owner" not in said
    )

    assert told(pipeline, merge := pipeline.merge(change), expect=0)["cautions"] == []
    baseline = read_baseline(pipeline.stored)
    assert (baseline.git_commit, baseline.key) == (merge, run_keys(pipeline.stored)[0])
    assert [verdict.name for verdict in baseline.results[0].verdicts] == ["greets"]
    in_the_trend = Summaries(pipeline.stored).of([baseline.key], historical=True).found[baseline.key]
    assert in_the_trend.verdict.run.passing_cases == 3
    listed = owner.get(f"{pipeline.suite}/requests").text
    assert "has been merged" in listed and listed.count("has to be run anew") == 1  # the other change
    assert told(pipeline, pipeline.pull_request({"README": "Hi"}), expect=0)["cautions"] == []
    assert told(pipeline, other, expect=0)["request"]["reused"] is False


def test_new_checks_are_approved_though_the_old_ones_cannot_read_the_answers(pipeline, approved):
    code = DROPPED.replace('Contains("Hello", name="greets")', 'JsonSchema({"required": ["to"]})')
    code = code.replace("Accuracy,", "JsonSchema,").replace("f\"Hello {case.vars['name']}\"", '{"to": "you"}')
    request = pipeline.run(head := pipeline.commit({"suite.py": code}))
    assert "3 of 3 cases could not be judged" in pipeline.ask(head, expect=1).out
    approving = ("promote", "--name", "support", "--run", request.run, "--replacing", approved)
    rules = pipeline.owner(*approving, expect=64).err.split("--accepting-rules ")[1].split()[0]
    pipeline.owner(*approving, "--accepting-rules", rules)
    pipeline.ask(head, expect=0)
    assert TRIALS.keys(pipeline.stored) == [request.run] and len(run_keys(pipeline.stored)) == 2


def test_without_a_baseline_of_the_workers_the_branch_supplies_the_checks(pipeline):
    pipeline.configure(file="suite.py", start=None, ready=None)
    head = pipeline.commit({"suite.py": SUITE})
    request = pipeline.run(pipeline.pull_request({"suite.py": DROPPED}))
    assert not any(case.passes for case in read_run(pipeline.stored, request.run).results)
    assert RunDetails(pipeline.stored, request.run).info().checks.commit == head
    page = pipeline.server.person("reader").get(f"{pipeline.suite}/runs/{request.run}").text
    assert "came from the head of the branch" in page


def test_approved_checks_that_no_longer_run_are_replaced_only_at_an_owners_word(pipeline, approved):
    pipeline.configure(setup="test -e new")
    failed = pipeline.run(head := pipeline.commit({"new": ""}))
    assert failed.failure == Failure("setup_failed", "checks")
    pipeline.ask(head, "--again", expect=75), pipeline.work(), pipeline.ask(head, expect=2)
    again = run_again(pipeline.stored, Actor(pipeline.store, "anna"), failed.id)
    pipeline.work()
    assert not RunDetails(pipeline.stored, pipeline.request(again.id).run).info().checks.approved


MARKED = {
    "expected": "MARK-expected",
    "also_accepted": ["MARK-also"],
    "must_say": ["MARK-say"],
    "must_not_say": ["MARK-not"],
    "group": "MARK-group",
    "label": "negative",
}
SEARCHING = """
import gc, glob, re
def texts():
    held = (each for each in gc.get_objects() if type(each) in (dict, list))
    yield from map(repr, [case, os.environ, sys.argv, *held])
    files = glob.glob("/tmp/**", recursive=True, include_hidden=True) + glob.glob("/dev/shm/*")
    for path in files + glob.glob("/proc/[0-9]*/cmdline") + glob.glob("/proc/[0-9]*/environ"):
        if os.path.isfile(path) and "/digline/" not in path and "/pip/" not in path:
            yield open(path, "rb").read().decode(errors="replace")
print("found", sorted({mark for text in texts() for mark in re.findall("MARK" + r"-[a-z]+", text)}))
"""


@pytest.mark.parametrize("guarded", [True, False], ids=["guarded", "unguarded"])
def test_no_withheld_field_reaches_the_application(pipeline, monkeypatch, guarded):
    given = {"vars": {"name": "MARK-name", "Answer": "mark-EXPECTED "}, "metadata": {"gold": "MARK-say"}}
    pipeline.cases.write_text(json.dumps([{"id": "one", **given, **MARKED}]))
    if not guarded:
        whole = lambda case, copies: withholding.question_of(case, copies) | {"context": [repr(case)]}  # noqa: E731
        monkeypatch.setattr(parties, "question_of", whole)
    found = pipeline.log(pipeline.run(pipeline.use_function(SEARCHING))).strip()
    assert ("found ['MARK-name']" in found) == guarded
    assert guarded or all(f"MARK-{each}" in found for each in ("expected", "also", "say", "not", "group"))


def test_a_target_that_reads_a_withheld_field_is_refused_by_name(pipeline):
    cases = [{"id": n, "vars": {"name": n, "gold": "Hi"}, "expected": "Hi"} for n in ("a", "b")]
    pipeline.cases.write_text(json.dumps(cases))
    pipeline.use_function()
    for read, name in (("case.expected", "case.expected"), ("case.vars.get('gold')", "'gold'")):
        request = pipeline.run(pipeline.pull_request(function_that(read)))
        assert request.failure == Failure("run_failed", "withheld") and f"reads {name}" in pipeline.log(
            request
        )


def test_the_worker_times_the_answers_and_takes_measures_by_group(pipeline):
    code = SUITE.replace('Acme")\n\nsuite', 'Acme", latency_ms=0.0)\n\nsuite').replace(
        'Case("unused")]', "CASES"
    )
    measures = (
        '[Case("unused", label="positive")], run_assertions=[Accuracy("greets", 0.5, 0, by_group=True)]'
    )
    cases = [{"id": g, "vars": {"name": "Anna"}, "group": g, "label": "positive"} for g in ("north", "south")]
    pipeline.cases.write_text(json.dumps(cases))
    pipeline.configure(file="suite.py", start=None, ready=None)
    run = read_run(
        pipeline.stored, pipeline.run(pipeline.commit({"suite.py": code.replace("[CASES", measures)})).run
    )
    assert len(run.aggregate) == 3 and all(case.responses[0].latency_ms > 0 for case in run.results)


TAMPERING = """
from dataclasses import replace
from digline.host.worker.inside import roles
honest = roles.NAME
roles.NAME = lambda *given, **fields: CHANGE
"""


@pytest.mark.parametrize(
    ("name", "change", "is_refused"),
    [
        ("case_record", "honest(replace(given[0], case_id='another'))", True),
        ("case_record", "honest(replace(given[0], verdicts=given[0].verdicts[:1]))", True),
        ("case_record", "honest(replace(given[0], verdicts=(), suspended='Too hard'))", True),
        ("case_record", "'no record'", True),
        ("assemble", "replace(honest(*given, **fields), config_hash='../../Ottavia')", True),
        ("assemble", "replace(honest(*given, **fields), tenant='elsewhere', git_commit='f' * 40)", False),
    ],
)
def test_what_the_checks_say_is_untrusted_too(pipeline, name, change, is_refused):
    pipeline.configure(file="suite.py", start=None, ready=None)
    code = SUITE + TAMPERING.replace("NAME", name).replace("CHANGE", change)
    request = pipeline.run(pipeline.commit({"suite.py": code}))
    assert request.failure == (Failure("run_failed", "result") if is_refused else None)
    assert is_refused or read_run(pipeline.stored, request.run).git_commit == request.commit
    assert tenants_in(pipeline.store) == ["acme"]


def test_what_fails_before_any_case_is_told_unless_a_secret_was_at_hand(pipeline, approved):
    broken = pipeline.pull_request({"suite.py": "import forgotten"})
    held = pipeline.verdict(broken, "--json", expect=2)
    assert "forgotten" not in str(held) and "did not load" in held.out and "waits for the owner" in held.out
    owner, page = (
        pipeline.server.person("owner"),
        f"{pipeline.suite}/requests/{json.loads(held.out)['request']['id']}/log",
    )
    release = partial(owner.submit, page, page.removesuffix("/log"), decision="released")
    assert release(seen="another text").status_code == 409 and release().status_code == 303
    assert "No module named 'forgotten'" in pipeline.ask(broken, expect=2).err

    pipeline.configure(env=None)
    assert "missed" in pipeline.verdict(pipeline.pull_request({"suite.py": "import missed"}), expect=2).err
    late = pipeline.pull_request(function_that("print(case.id); os._exit(1)"))
    failed = pipeline.verdict(late, "--json", expect=2)
    assert "anna-17" not in str(failed)
    page = f"{pipeline.suite}/requests/{json.loads(failed.out)['request']['id']}/log"
    assert "anna-17" in (text := owner.get(page).text) and 'name="seen"' not in text


@pytest.mark.long
def test_a_change_that_only_lacks_the_new_checks_proposes_none(pipeline, approved):
    early = pipeline.pull_request({"README": "Hi"})
    own = pipeline.pull_request(
        {"suite.py": SUITE.replace('"greets")', '"greets"), Contains("A", name="a")')}
    )
    request = pipeline.run(change := pipeline.pull_request({"suite.py": DROPPED}))
    form = f"{pipeline.suite}/runs/{request.run}/accept"
    pipeline.server.person("owner").submit(
        form, accept=["worse", "rules"], replacing=approved, reason="Wanted"
    )
    told(pipeline, pipeline.merge(change), expect=0)
    assert told(pipeline, early, expect=0)["cautions"] == ["behind_baseline"]
    found = told(pipeline, own, expect=0)
    assert (found["cautions"], found["request"]["changed_checks"]) == (["behind_baseline", "rules_moved"], [])
