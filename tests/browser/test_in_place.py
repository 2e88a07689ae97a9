"""What htmx does without loading the page again, and the same by plain links and forms."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from digline.clock import timestamp
from digline.core import CaseResult
from digline.core.scores import Scored
from digline.server.views import suite_history
from digline.store.areas import drop_caches
from digline.store.runs import journal
from digline.store.runs.documents import read_run, write_run
from digline.store.runs.journal_area import JOURNAL_VERSION, discard
from tests.browser.dashboard import PHONE
from tests.support.builders import HASH, run_of, verdict

LONG = "tenants/banca-girasole/suites/long/runs/latest"


@pytest.fixture
def long_report(demo):
    stored = replace(demo.stored, name="long")
    write_run(stored, run_of(*[verdict(0.0)] * 60, tenant=stored.tenant, suite="long"))


@pytest.mark.parametrize("scripts", [True, False])
def test_a_long_list_is_paged_and_so_is_what_a_search_found(demo, long_report, scripts):
    page = demo.open("owner", LONG, scripts=scripts)
    page.locator("#about summary").click()
    page.locator("#failing").get_by_role("link", name="Next").click()
    expect(page.locator("#failing .pager")).to_contain_text("Page 2 of 3")
    assert "failing=2" in page.url and "failing=2" in page.locator("a[lang=it]").get_attribute("href")
    expect(page.locator("#about[open]")).to_have_count(int(scripts))  # only a page that was not reloaded

    page.get_by_role("searchbox").fill("c")
    page.get_by_role("searchbox").press("Enter")
    expect(page.get_by_role("status")).to_have_text("60 cases match.")
    for number in (2, 3):
        page.locator("#failing").get_by_role("link", name="Next").click()
        expect(page.locator("#failing .pager")).to_contain_text(f"Page {number} of 3")
    expect(page.get_by_role("searchbox")).to_have_value("c")
    expect(page.locator("#failing a.whole")).to_have_count(10)


def test_when_the_session_has_ended_paging_leads_to_signing_in(demo, long_report):
    page = demo.open("owner", LONG)
    page.context.clear_cookies()
    page.locator("#failing").get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert "latest" in page.url
    demo.expect_refusal(401)


def test_choosing_another_run_compares_at_once_and_keeps_the_address(demo):
    page = demo.open("owner", f"{demo.suite}/diff")
    page.get_by_label("Run A").select_option(demo.keys[0])
    expect(page.locator(".tiles dd")).to_have_text(["4 cases", "14 cases", "2 cases"])
    page.wait_for_url(f"**?left={demo.keys[0]}&right={demo.keys[-1]}")
    page.get_by_label("Run A").select_option(demo.keys[3])
    expect(page.locator("#pair")).to_contain_text("only the checks that they share")


def test_a_run_in_progress_is_followed_until_its_report_can_be_opened(demo):
    newest = replace(read_run(demo.stored, demo.keys[1]), created_at=timestamp())
    header = journal.Header(JOURNAL_VERSION, newest.created_at, HASH, "", "", None, {}, total=20)
    page = demo.open("house", demo.suite)
    with journal.holding(demo.stored, header.key):
        begun, scored = journal.begin(demo.stored, header), Scored(CaseResult("Sara"))
        begun.scores.add(scored)
        begun.add_case(scored)
        expect(page.locator("#live")).to_contain_text("1 of 20 cases done", timeout=20_000)
        expect(page.get_by_role("progressbar")).to_have_attribute("value", "1")
        write_run(demo.stored, newest)
        discard(demo.stored, header.key)
    expect(page.locator(".run")).to_have_count(6)
    page.locator("#live").get_by_role("link", name="Open the report").click()
    expect(page.locator("h1")).to_have_text("No case got worse.")


def test_runs_that_the_index_lacks_arrive_while_the_page_is_open(demo, monkeypatch):
    page = demo.open("owner", "guide")
    monkeypatch.setattr(suite_history, "INDEX_TIMEOUT_S", 0)
    drop_caches(demo.stored)
    assert "still being read" in page.goto(demo.url + demo.suite).text()
    monkeypatch.undo()
    expect(page.locator(".run")).to_have_count(5)
    expect(page.locator("#history")).not_to_contain_text("still being read")


def test_on_a_phone_an_answer_is_on_the_screen_with_its_review_buttons(demo):
    page = demo.open("editor", demo.suite, viewport=PHONE)
    page.goto(f"{demo.url}{demo.suite}/runs/latest/review")
    for part in (page.locator("#review dd").nth(1), page.get_by_role("button", name="Wrong")):
        expect(part).to_be_in_viewport()
