"""A suite's past stays as it was."""

import re
from contextlib import ExitStack

import pytest

from digline.store.runs import journal
from digline.store.runs.documents import RUNS
from digline.store.runs.journal_area import JOURNAL_VERSION
from tests.support import editable as edits
from tests.support.builders import day
from tests.support.site import Server, quick_hash


def rows(page):
    """The badges of each run, by its key."""
    lines = re.findall(r'<li class="run">.*?/runs/([^"]+)"(.*?)</li>', page, re.S)
    return {key: re.findall(r'class="badge[^>]*><svg.*?</svg>([^<]+)', rest) for key, rest in lines}


def heading(reply):
    return re.search(r"<h1>(.*?)</h1>", reply.text)[1]


@pytest.mark.parametrize("role", ["owner", "house"])
def test_an_approval_relabels_no_earlier_run(cli, editable, stored, role):
    same, worse, again = editable.run(), editable.run(edits.WORSE), editable.run(edits.WORSE)
    editable.approve(again)
    later, person = editable.run(edits.WORSE), editable.serve().person(role)
    history = {
        later: ["Not worse"],
        again: ["Worse", "Baseline"],
        worse: ["Worse"],
        same: ["Not worse"],
        editable.first: ["Before any baseline"],
    }
    assert rows(person.get(editable.address).text) == history
    RUNS.file(stored, same).unlink()
    del history[same]
    assert rows(person.get(editable.address).text) == history

    then = person.get(f"{editable.address}/runs/{worse}")
    assert heading(then) == "1 of 20 cases got worse."
    today = person.get(re.search(r'href="([^"]+)">See its verdict as of today', then.text)[1])
    assert heading(today) == "No case got worse." and "Show the verdict of its day" in today.text
    assert editable.verdict("--run", worse)["state"] == "not_worse"


def test_a_new_policy_does_not_relabel_the_runs_of_an_earlier_baseline(cli, editable):
    smaller = editable.run(edits.MOST_LOST)
    assert (
        "19 cases of the old baseline are no longer checked"
        in editable.approve(editable.run(edits.MOST_LOST)).out
    )
    cli("policy", "--may-lose", 1)
    assert rows(editable.serve().person("owner").get(editable.address).text)[smaller] == [
        "Could not be judged"
    ]


def test_a_known_failure_keeps_the_approval_that_first_let_it_through(editable):
    assert "1 case fails here" in editable.approve(editable.run(edits.WORSE), "Fixed in March").err
    editable.approve(editable.run(edits.WORSE), "Only a new model")
    editable.run(edits.WORSE)
    assert editable.verdict()["known_failures"] == 1
    server = editable.serve()
    owners, houses = (
        re.search(r'id="failures".*?</section>', server.person(role).get(editable.address).text, re.S)[0]
        for role in ("owner", "house")
    )
    assert all(each in owners for each in ("person-0", "Accepted by", "Fixed in March"))
    assert "Failing since" in houses and "person-0" not in houses and "March" not in houses
    editable.approve(editable.run())
    assert 'id="failures"' not in server.person("owner").get(editable.address).text


def test_a_search_for_a_label_is_in_no_address_and_tells_the_house_nothing(cli, editable):
    labelled, _ = editable.run(edits.WORSE, flags=("--label", "For Ottavia")), editable.run(edits.WORSE)
    server = editable.serve()
    owner, house = server.person("owner"), server.person("house")
    address = owner.submit(editable.address, words="ottavia", verdict="worse").headers["location"]
    assert "ttavia" not in address and list(rows(owner.get(address).text)) == [labelled]
    assert "ttavia" not in house.get(address).text
    assert rows(house.get(house.submit(editable.address, words="ottavia").headers["location"]).text) == {}
    cli("erase", "--case", "person-5", "--yes")
    assert "no longer kept" in owner.get(address).text


def test_the_page_says_how_old_the_newest_run_is(site):
    assert re.search(
        r"Newest run: 2 Mar 2026, [\d:]+, \d+ \w+ ago", site.person("house").get(site.suite).text
    )


def test_the_list_words_a_fall_within_chance_as_its_report_does(rerun, tmp_path):
    by_chance, real = rerun(1), rerun(2, SKILL=0.3)
    with ExitStack() as stack:
        (server := Server(tmp_path, stack)).accounts.create("house", quick_hash(), None, {"acme": "house"})
        listed = rows(server.person("house").get("/tenants/acme/suites/support").text)
    assert (listed[by_chance], listed[real]) == (["Not worse"], ["Worse"])


def test_two_runs_that_overlap_both_show(site):
    headers = [
        journal.Header(JOURNAL_VERSION, day(on), "f" * 16, "", "", None, {}, total=on) for on in (1, 7)
    ]
    with ExitStack() as stack:
        for header in headers:  # the first began before the newest finished run
            stack.enter_context(journal.holding(site.stored, header.key))
            journal.begin(site.stored, header)
        page = site.person("house").get(site.suite).text
    assert "0 of 7 cases done" in page and "0 of 1 cases done" in page


@pytest.mark.parametrize("role", ["owner", "house"])
def test_no_link_is_dead_in_a_store_with_a_baseline_and_none_of_its_runs(editable, stored, role):
    editable.approve(editable.run(edits.WORSE))
    for path in RUNS.files(stored):
        path.unlink()
    person, seen, waiting = editable.serve().person(role), set(), {"/"}
    while waiting:
        seen.add(path := waiting.pop())
        reply = person.get(path, follow_redirects=True)
        assert reply.status_code == 200, path
        waiting |= set(re.findall(r'href="(/[^"?#]*)', reply.text)) - seen
    assert any("/cases/" in path for path in seen)
