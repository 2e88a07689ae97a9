"""A case, a search, two runs and a decision, as they are served."""

import html
import re
from dataclasses import replace

import pytest

from digline.core import CaseResult, run_from_json, run_to_json
from digline.core.document.parts import CaseNote
from digline.host.baselines.approval import promote
from digline.host.runs.cached_reports import AskedReport
from digline.server.app import create_app
from digline.server.settings import Settings
from digline.store.baselines import baseline as baselines
from digline.store.name_table import minting
from digline.store.name_table.table import NAME_TABLE
from digline.store.runs.documents import write_run
from tests.support.builders import run_of, verdict, write_case_notes
from tests.support.marked import MARKER, NOTE, RECEIPT, REQUEST, keep_marked, marked, marked_run
from tools.catalogues import stored_catalogue


def token_of(site, name=f"{MARKER}-case", kind="case"):
    with minting(site.stored) as mint:
        return mint(kind, name)


def every_page(site, person, keys, token, **query):
    routes = create_app(Settings(site.stored.root, site.accounts)).routes
    paths = [route.path for route in routes if "GET" in getattr(route, "methods", ())]
    places = {
        path.format(
            tenant="acme",
            suite=site.suite.rpartition("/")[2],
            key=key,
            token=token,
            ticket="x",
            number=2,
            request=REQUEST,
            note=NOTE,
            receipt=RECEIPT,
        )
        for path in paths
        for key in keys
    }
    replies = [person.get(place, params=query) for place in sorted(places)]
    assert max(reply.status_code for reply in replies) < 500
    return [reply.text for reply in replies if "text/html" in reply.headers.get("content-type", "")]


def test_no_word_on_an_italian_page_comes_from_outside_the_catalogue(site):
    def words(text):
        return set(re.findall(r"[^\W\d_]{3,}", text.lower()))

    keys = [site.first, site.worse, site.add(marked_run(None, on=3, threshold=0.1, text="edited")), "absent"]
    pages = "".join(every_page(site, site.person("owner"), keys, token_of(site), lang="it"))
    pages = re.sub(r"<(style|code)\b.*?</\1>", " ", pages, flags=re.S)
    labels = re.findall(r'(?:aria-label|placeholder|title|alt)="([^"]*)"', pages)
    shown = html.unescape(" ".join([re.sub(r"<[^>]*>", " ", pages), *labels]))
    translated = " ".join(re.sub(r"{\w+}", "", str(message.string)) for message in stored_catalogue("it"))
    ages = "mesi anno anni"  # which come with the dates
    stored = "acme support test owner reader house deputy model base_url"
    dates = re.findall(r"\d (\w+)", shown)
    months = {name for name in dates if name[:3] in "gen feb mar apr mag giu lug ago set ott nov dic"}
    allowed = words(f"{translated} {stored} {ages} English Italiano UTC digline") | months
    assert words(re.sub(rf"{MARKER}\S*|[\w-]{{22,}}", "", shown)) - allowed == set()


def test_markup_and_control_characters_stay_text_on_every_page(site):
    hostile, stored = "<b x='1'>{n}\x1b", replace(site.stored, name="hostile")
    runs = [
        marked_run(),
        marked_run((0.1, 0.1), on=2, model="new", text="new"),
        marked_run(on=3, threshold=0.1),
    ]
    for run in runs:
        document = run_to_json(run).replace(MARKER, "<b x='1'>{n}\\u001b")
        write_run(stored, replace(run_from_json(document), suite=stored.name))
        write_case_notes(stored, run.key, {f"{hostile}-case": CaseNote(hostile, hostile)})
    promote(stored, runs[0].key, replacing="none", rules=None, by=hostile, reason=hostile)
    keep_marked(stored, runs[1].key, hostile)
    site.stored, site.suite, owner = stored, "/tenants/acme/suites/hostile", site.person("owner")
    shown = every_page(site, owner, [run.key for run in runs], token_of(site, f"{hostile}-case"))
    shown.append(owner.submit("/", f"{site.suite}/runs/latest", words=hostile).text)
    assert "<b x" not in "".join(shown) and "\x1b" not in "".join(shown)
    assert sum("&lt;b x=&#39;1&#39;&gt;{n}\\x1b" in page for page in shown) > 12


def test_a_case_page_says_from_the_numbers_what_the_reason_only_quotes(site):
    page = site.person("reader").get(f"{site.suite}/cases/{token_of(site)}").text
    assert "Il punteggio, 0,15, è sotto la soglia di 0,5." in page
    assert f"<q>{marked('reason')}</q>" in page and f"{marked('tool')}({marked('arguments')})" in page
    assert MARKER not in re.search(r"<title>.*?</title>", page)[0]


@pytest.mark.parametrize("who", ["owner", "house"])
def test_a_token_that_this_run_lacks_gets_a_page_that_shows_where_it_is(site, who):
    token, person = token_of(site), site.person(who)
    site.add(run_of(verdict(), on=3))
    promote(site.stored, site.add(run_of(verdict(), on=4)), replacing=site.first, rules=None, by="owner")
    elsewhere, nowhere = (person.get(f"{site.suite}/cases/{each}") for each in (token, "x" * 22))
    assert (elsewhere.status_code, nowhere.status_code) == (404, 404)
    assert "This run has no such case" in nowhere.text and "?run=" not in nowhere.text
    assert f"{token}?run={site.worse}" in elsewhere.text


def test_filters_go_into_the_address_as_tokens_and_so_does_a_search(site):
    owner, report, group = (
        site.person("owner"),
        f"{site.suite}/runs/{site.worse}",
        token_of(site, marked("team"), "group"),
    )
    assert (
        owner.submit("/", report, group=group, show="").headers["location"] == f"{report}?group={group}#cases"
    )
    found = owner.submit("/", report, group=group, words=marked("answer")).headers["location"]
    assert MARKER not in found and "1 case matches." in owner.get(found).text
    assert "No case matches" in owner.get(report, params={"group": "unknown"}).text


def test_neither_a_search_nor_a_group_tells_the_house_anything(site):
    house, report = site.person("house"), f"{site.suite}/runs/{site.worse}"
    assert MARKER not in house.submit("/", report, words=MARKER).headers["location"]
    assert "No case matches" in house.get(house.submit("/", report, words=MARKER).headers["location"]).text
    assert (
        "No case matches" in house.get(report, params={"group": token_of(site, marked("team"), "group")}).text
    )
    assert (
        "1 case matches."
        in house.get(house.submit("/", report, words=token_of(site)).headers["location"]).text
    )


def test_a_large_report_is_read_once_and_sent_a_page_at_a_time(site, monkeypatch):
    key = site.add(run_of(*[[verdict(0.0, name=name) for name in "ab"]] * 1000, on=3))
    read, owner, real = [], site.person("owner"), baselines.read_run
    monkeypatch.setattr(baselines, "read_run", lambda stored, key: read.append(key) or real(stored, key))
    pages = [owner.get(f"{site.suite}/runs/latest", params={"failing": n}) for n in (1, 40)]
    assert read == [key] and all(len(page.content) < 100_000 for page in pages)
    assert "Page 40 of 40" in pages[1].text


def test_two_runs_get_no_verdict_and_swapping_them_swaps_the_lead(site):
    owner = site.person("owner")
    for left, right, lead in [(site.first, site.worse, "A"), (site.worse, site.first, "B")]:
        page = owner.get(f"{site.suite}/diff", params={"left": left, "right": right}).text
        assert f"<dt>{lead} is ahead</dt><dd>1 case</dd>" in page and "worse" not in re.sub(
            "<[^>]*>", "", page
        )


def test_two_runs_under_other_pass_marks_are_compared_and_the_house_reads_which_in_tokens(site):
    other = site.add(replace(marked_run(on=3, threshold=0.1), config_hash="f" * 16))
    named, nameless = (
        site.person(who).get(f"{site.suite}/diff?right={other}").text for who in ("owner", "house")
    )
    assert marked("check") in named and "the pass marks differ" in nameless and MARKER not in nameless


def test_a_rejection_needs_a_reason_is_recorded_once_and_is_kept_from_the_house(site):
    owner, run = site.person("owner"), f"{site.suite}/runs/{site.worse}"

    def reject(reason):
        return owner.submit(
            f"{run}/promote", f"{run}/decide", disposition="rejected", reason=reason
        ).status_code

    assert [reject(" "), reject("Too curt"), reject("Too curt")] == [400, 303, 303]
    page = owner.get(run).text
    assert (
        page.count("owner rejected this run") == 1 and "Too curt" in page and "1 of 3 cases got worse" in page
    )
    assert "Too curt" not in site.person("house").get(run).text


@pytest.mark.parametrize("who", ["owner", "house"])
def test_a_move_that_chance_explains_is_not_worse_on_any_page(site, who):
    def noisy(on, first):
        return run_of(verdict(first), *[verdict([1.0, 0.0, 1.0, 1.0, 0.0])] * 12, on=on)

    promote(
        site.stored, site.add(noisy(3, [1.0, 1.0, 1.0, 0.0, 0.0])), replacing=site.first, rules=None, by="x"
    )
    site.add(noisy(4, [1.0, 1.0, 0.0, 0.0, 0.0]))
    person, report = site.person(who), f"{site.suite}/runs/latest"
    for path in (
        "/",
        site.suite,
        report,
        f"{report}/report.html",
        *([f"{report}/promote"] if who == "owner" else []),
    ):
        page = person.get(path).text
        assert "No case got worse." in page and '<p class="state">Worse' not in page


def test_the_trend_draws_each_threshold_and_marks_the_promotion(site):
    site.add(marked_run(on=3, threshold=0.2))
    charts = re.findall(r'<svg class="trend".*?</svg>', site.person("owner").get(site.suite).text, re.S)
    assert [chart.count('class="promotion"') for chart in charts] == [1, 1, 1]
    assert "From the oldest run to the newest: 90%, 15% and 90%." in charts[2]
    first, second, lowered = map(float, re.findall(r'class="mark"[^>]* y1="([\d.]+)', charts[2]))
    assert first == second < lowered


def test_a_report_is_still_read_when_the_name_table_is_lost(site):
    token_of(site)
    NAME_TABLE.file(site.stored).unlink()
    page = site.person("owner").get(f"{site.suite}/runs/{site.worse}").text
    assert marked("case") in page and "The name table" in page and "/cases/" not in page


def test_a_case_that_is_gone_still_has_its_page(site):
    site.add(run_of(CaseResult("another", [verdict()]), on=3))
    page = site.person("owner").get(f"{site.suite}/cases/{token_of(site)}").text
    assert "in the baseline, and not in this run" in page and marked("answer") in page


def test_in_a_cases_history_a_pass_under_a_lowered_threshold_is_not_green(site):
    site.add(marked_run((0.2, 0.2), on=3, threshold=0.1))
    history = (
        site.person("owner").get(f"{site.suite}/cases/{token_of(site)}").text.partition('id="history"')[2]
    )
    assert re.findall(r"badge tone-(\w+)", history) == ["loosened", "worse", "not_worse", "baseline"]


def test_the_house_gets_a_count_of_cases_and_a_guide_of_its_own(site):
    house, report = site.person("house"), f"{site.suite}/runs/latest"
    assert all("got worse" in house.get(path).text for path in (report, f"{report}/report.html"))
    assert "(acme)" in house.get(report).text
    for role, promised in (("house", False), ("owner", True)):
        assert ("approved answer beside the new one" in site.person(role).get("/guide").text) == promised


def test_a_groups_cases_stay_together_whatever_their_ids(site):
    run = run_of(*(verdict() for _ in range(6)), on=9)
    write_run(site.stored, run)
    write_case_notes(site.stored, run.key, {f"c{n}": CaseNote("ba"[n % 2]) for n in range(6)})
    report = AskedReport(site.stored, run.key, None, True, "").report()
    assert [id for id in report.status_index if id[0] == "c"] == ["c1", "c3", "c5", "c0", "c2", "c4"]
