"""What only the later archives have: side records, requests, trials, reviews, threads and receipts."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from tests.releases.reading import ARCHIVES, SUITES, as_far_as, files_with, lacking, show_tokens, words
from tests.support.site import Server

SEARCH, LOANS = f"{SUITES}/search", f"{SUITES}/loans"
IN_SEARCH = ("--tenant", "acme", "--name", "search")
# Its judge notes what it is shown.
FAITHFUL = """\
from digline.core import ClaimReply, Faithfulness
from digline.run import Case, Suite

def judge(prompt):
    with open("shown.txt", "a", encoding="utf-8") as shown:
        shown.write(prompt)
    return ClaimReply(supported=1, total=1, reason="It follows.")

cases = [Case(id) for id in ("anna", "niccolò", "ottavia-17", "zeno")]
suite = Suite("acme", "test", "support", [Faithfulness(judge, threshold=1.0, tolerance=0.0)], cases)
"""


@pytest.fixture(
    params=[path for path in ARCHIVES if path.name != "61040a7.tar.gz"], ids=lambda path: path.name
)
def archive(request):
    return request.param


@pytest.fixture
def owner(server):
    return server.person("owner")


@pytest.fixture
def api(server, said):
    return server.stranger(headers={"Authorization": f"Bearer {said['requesting_token']}"})


@pytest.fixture
def as_house(cli, server, said, monkeypatch):
    monkeypatch.setenv("DIGLINE_TOKEN", said["requesting_token"])
    return lambda command, *flags, **options: cli(
        command, "--from", server.url, *IN_SEARCH, *flags, **options
    )


@pytest.fixture
def house(said, sandbox, tmp_path):
    """The house's repository, where the archive's worker.toml looks for it."""
    subprocess.run(["git", "clone", "--quiet", "--mirror", "house.bundle", "house"], cwd=tmp_path, check=True)
    return tmp_path / "house"


def listed(cli, suite, *flags):
    return json.loads(cli("list", "--json", "--name", suite, *flags).out)["runs"]


def case_page(person, suite, key, case_id):
    report = BeautifulSoup(person.get(f"{suite}/runs/{key}").text, "html.parser")
    links = report.select(f'a[href^="{suite}/cases/"]')
    return words(person, next(link["href"] for link in links if link.text.strip() == case_id))


def require_the_same_replies(api, said):
    assert len(said["replies"]) > 40
    for earlier in said["replies"]:
        reply = api.get(earlier["path"])
        assert reply.status_code == earlier["status"], earlier["path"]
        assert as_far_as(earlier["output"], reply.json()) == earlier["output"], earlier["path"]


def test_the_api_says_what_the_release_said(api, said):
    require_the_same_replies(api, said)


def test_a_run_is_found_by_its_label_and_by_who_started_it(cli, owner, said):
    edited = said["keys"]["edited"]
    for flags in (("--label", "new terms"), ("--started-by", "marta")):
        assert [run["key"] for run in listed(cli, "loans", *flags)] == [edited]
    assert lacking(words(owner, f"{LOANS}/runs/{edited}"), "New terms", "marta, with digline run") == []


def test_an_edited_case_shows_its_group_and_its_old_and_new_text(owner, said):
    edits = ("Niccolò must wait", "Niccolò may sign", "May Niccolò borrow?", "May Niccolò repay?")
    report = words(owner, f"{LOANS}/runs/{said['keys']['edited']}")
    assert lacking(report, "1 case was edited", "The code of a check", "mortgages", "rates", *edits) == []
    assert lacking(case_page(owner, LOANS, said["keys"]["edited"], "niccolò"), "mortgages", *edits) == []
    unedited = case_page(owner, LOANS, said["keys"]["edited"], "anna")
    assert "Four percent" in unedited and "was edited" not in unedited


def test_a_new_run_is_compared_with_the_old_baselines_cases_and_code(cli, said):
    def cautions():
        cli("run", "--suite", "loans.py")
        return json.loads(cli("compare", "--json", "--name", "loans").out)["cautions"]

    assert cautions() == ["cases_edited", "code_changed"]
    source = Path("loans.py").read_text("utf-8")
    for new, old in {"repay": "borrow", "may sign": "must wait", "< 90": "< 80"}.items():
        source = source.replace(new, old)
    Path("loans.py").write_text(source, "utf-8")
    assert cautions() == []


def test_a_cases_page_shows_the_passages_that_came_and_went(owner, said):
    page = case_page(owner, LOANS, said["keys"]["edited"], "anna")
    assert lacking(page, "1 came and 1 went", "Rates of January", "Rates of February", "File of anna") == []
    for name in ("accepted", "reused"):
        assert "On file: Niccolò" in case_page(owner, SEARCH, said["keys"][name], "nic")


@pytest.mark.parametrize("name", ["worse", "rejudged"])
def test_rejudging_reads_the_passages(cli, said, name):
    Path("faithful.py").write_text(FAITHFUL, "utf-8")
    cli("rejudge", "--suite", "faithful.py", "--run", said["keys"][name])
    shown = Path("shown.txt").read_text("utf-8")
    assert lacking(shown, "Anna has a card", "Niccolò D'Angelo has a card", "Zeno has a card") == []
    assert "Ottavia" not in shown


def test_the_interrupted_run_is_resumed_with_its_label_and_passages(cli, owner, said):
    resumed = json.loads(cli("run", "--resume", "--json").out)
    newest = listed(cli, "support")[0]
    assert (resumed["reused"], newest["key"], newest["label"]) == (
        3,
        resumed["key"],
        "Cut short after Niccolò",
    )
    for case_id, name in (("anna", "Anna"), ("zeno", "Zeno")):  # before the kill, and after it
        page = case_page(owner, f"{SUITES}/support", resumed["key"], case_id)
        assert lacking(page, f"{name} has a card", f"Dear {name}") == []


def test_the_overlap_refuses_latest_until_one_of_the_two_is_deleted(cli, said):
    overlap, keys = ("--name", "overlap"), said["keys"]
    refusal = cli("compare", *overlap, expect=64).err
    assert lacking(refusal, "overlapped", keys["outlasting"], keys["outlasted"]) == []
    cli("delete", *overlap, "--run", keys["outlasting"])
    cli("compare", *overlap)


def test_the_refused_attempt_shows_its_message(owner):
    assert lacking(words(owner, LOANS), "No verdict", "Niccolò.csv cannot be read") == []


def test_a_large_run_opens_whatever_was_cached_of_it(owner, said):
    assert "yes, niccolò" in case_page(owner, f"{SUITES}/statements", said["keys"]["large"], "niccolò")


def test_asking_again_gives_each_earlier_result_and_the_acceptance_holds(as_house, said):
    def ask(name, expect):
        return json.loads(as_house("request", "--commit", said["commits"][name], "--json", expect=expect).out)

    accepted = ask("accepted", 0)
    assert (accepted["accepted"], accepted["worse_cases"]) == (True, 1)
    assert ask("behind", 0)["cautions"] == ["behind_baseline"]
    assert ask("not_started", 2)["cause"] == "start_failed"
    not_set_up = as_house("request", "--commit", said["commits"]["not_set_up"], expect=2)
    assert "Nothing to install" in not_set_up.err
    as_house("request", "--commit", said["commits"]["waiting"], expect=75)


def test_the_pages_show_the_requests_their_logs_and_the_rules(owner, said):
    states = ("Waiting for permission", "Declined by operator", "Cancelled by operator", "Accepted")
    failures = ("The set-up failed", "The application did not start")
    assert lacking(words(owner, f"{SEARCH}/requests"), *states, *failures, "Be curt with Niccolò") == []
    assert "No file on Niccolò" in words(owner, f"{SEARCH}/requests/{said['requests']['not_started']}/log")
    assert 'name="daily_limit" value="20"' in owner.get(f"{SEARCH}/settings").text


def test_a_trial_and_the_run_that_took_one_over_say_how_they_came_about(owner, said):
    keys = said["keys"]
    trial, merge = (words(owner, f"{SEARCH}/runs/{keys[name]}") for name in ("accepted", "reused"))
    acceptance = ("owner accepted this change", "Niccolò asked for it")
    assert lacking(trial, *acceptance, "Curt to Niccolò", said["requests"]["accepted"], "newcomers") == []
    assert lacking(merge, f"Taken over from {keys['merged']}", "Approved by owner", "Ugo can bear it") == []


@pytest.mark.slow
def test_the_accepted_trial_becomes_the_baseline_once_it_is_merged(cli, house, said):
    subprocess.run(
        ["git", "update-ref", "refs/heads/main", said["commits"]["accepted"]], cwd=house, check=True
    )
    cli("worker", "--config", house.with_name("worker.toml"), "--once")
    newest = listed(cli, "search")[0]
    assert (newest["state"], newest["git_commit"]) == ("baseline", said["commits"]["accepted"])


@pytest.mark.slow
def test_the_waiting_request_can_be_allowed_and_run(cli, as_house, house, said):
    cli("queue", "allow", said["requests"]["waiting"], *IN_SEARCH)
    cli("worker", "--config", house.with_name("worker.toml"), "--once")
    result = json.loads(as_house("request", "--commit", said["commits"]["waiting"], "--json").out)
    assert (result["cases"], result["cautions"], result["edits_unknown"]) == (2, [], False)


def test_the_reviews_and_the_versions_of_the_cases_are_there(owner, said):
    page = case_page(owner, SEARCH, said["keys"]["accepted"], "nic")
    assert lacking(page, "Reviewed as wrong", "Niccolò deserves better", "Hi Niccolò") == []
    assert "Agrees on 1 of 2 answers" in words(owner, f"{SEARCH}/reviews")
    assert lacking(words(owner, f"{SEARCH}/case-versions"), "Two more", "What Niccolò expects") == []


def test_the_owner_reads_the_whole_thread_and_the_house_what_was_released(server, owner, as_house, said):
    thread = f"{SEARCH}/runs/{said['keys']['accepted']}/thread?case={said['cases']['nic']}"
    shared = ("What does this case ask?", "It only wants a greeting", "Tizio")
    assert lacking(words(owner, thread), *shared, "Niccolò rang about this", "A draft about Niccolò") == []
    nameless = words(server.person("house"), thread)
    assert lacking(nameless, *shared) == [] and "iccol" not in nameless
    as_house("pull", "--stand-ins", "stand-ins.json")
    assert "Tizio" in Path("stand-ins.json").read_text()
    assert "greets" in as_house("request", "--commit", said["commits"]["accepted"]).out


def test_the_erased_person_has_a_receipt_is_in_no_file_and_cannot_be_imported(cli, owner, said):
    assert "2026/17" in words(owner, "/tenants/acme/erasures")
    Path("back.csv").write_text("id,name\nottavia-17,Ottavia Quaglia\npia-17,Pia\n")
    cli("cases", "import", "back.csv", *IN_SEARCH)
    assert "pia-17" in cli("cases", "list", *IN_SEARCH).out
    assert files_with("ttavia") == []


def test_erasing_a_second_person_leaves_what_is_not_theirs(cli, owner, said):
    cli("erase", "--tenant", "acme", "--all-suites", "--matching", "Niccolò", "--yes")
    assert lacking(words(owner, f"{SEARCH}/runs/{said['keys']['accepted']}"), "Curt to [erased]") == []
    page = case_page(owner, LOANS, said["keys"]["edited"], "anna")
    assert lacking(page, "Four percent", "rates", "Rates of January", "File of anna") == []
    assert "Reviewed as right" in case_page(owner, SEARCH, said["keys"]["accepted"], "ugo-17")
    assert files_with("iccol") == []


def test_a_restored_backup_says_all_that_the_release_said(cli, said, tmp_path):
    cli("backup", "--out", backup := tmp_path / "backup", "--unencrypted")
    cli("restore", backup, "--store", new := tmp_path / "new")
    show_tokens(cli, new)
    with ExitStack() as stack:
        server = Server(new, stack)
        require_the_same_replies(server.stranger(headers={"Authorization": f"Bearer {said['token']}"}), said)
        page = case_page(server.person("owner"), LOANS, said["keys"]["edited"], "niccolò")
    assert lacking(page, "mortgages", "Niccolò must wait", "May Niccolò repay?", "Rates of January") == []
