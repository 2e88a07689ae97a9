import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from digline.core import run_from_json
from digline.store import FileResultStore
from tests.builders import day, run_of, verdict

WORSE = ["Sara Monteleone", "Chiara Valenti", "Francesca Leone"]
PHONE = {"viewport": {"width": 390, "height": 750}}


def names_in(demo):
    cases = json.loads((demo.store / "cases.json").read_text("utf-8"))
    return {case["id"] for case in cases} | {
        "Mutui",
        "informazione completa",
        "assistente-simulato",
        "prompt.md",
    }


def test_an_italian_reader_learns_for_whom_it_got_worse_and_the_house_only_how_many(demo):
    reader = demo.open("reader", **PHONE)
    reader.get_by_role("link", name="Apri il rapporto").click()
    expect(reader.locator("h1")).to_have_text("3 casi su 20 sono peggiorati.")
    expect(reader.locator("h1")).to_be_in_viewport()
    expect(reader.locator("#worse .case a.whole")).to_have_text(WORSE)

    house = demo.open("house", reader.url.removeprefix(demo.url), locale="it-IT")
    assert house.locator("#verdict .verdict").inner_text() == reader.locator("#verdict .verdict").inner_text()
    expect(house.locator("#worse .lines .case")).to_have_count(3)
    assert [name for name in names_in(demo) if name in house.content()] == []


def test_the_demo_has_a_baseline_and_a_run_in_each_state(demo):
    expect(demo.open("owner", demo.suite).locator(".run .badge")).to_have_text(
        ["Worse", "Not worse, but the rules were loosened", "Could not be judged", "Not worse", "Baseline"]
    )


@pytest.mark.parametrize("scripts", [True, False])
def test_the_owner_approves_a_run_and_hands_over_tokens(demo, scripts):
    owner = demo.open("owner", f"{demo.suite}/runs/latest", java_script_enabled=scripts)
    owner.get_by_role("link", name="Review and approve").click()
    owner.get_by_label("I accept that these results are worse").check()
    owner.get_by_label("The reason for your decision").fill("Shorter answers are what we asked for.")
    owner.get_by_role("button", name="Approve as the baseline").click()
    expect(owner.locator("h1")).to_have_text("The new baseline is in force")
    with owner.expect_download() as download:
        owner.get_by_role("link", name="Download the file").click()
    handed_over = download.value.path().read_text("utf-8")
    assert run_from_json(handed_over).key == demo.keys[-1]
    assert [name for name in names_in(demo) if name in handed_over] == []


@pytest.mark.parametrize("scripts", [True, False])
def test_a_long_list_is_paged_in_place_or_by_plain_links(demo, scripts):
    run = replace(run_of(*[verdict(0.0)] * 30), tenant="banca-girasole", suite="long", created_at=day(1))
    FileResultStore(demo.store).write_run(run)
    page = demo.open("owner", "tenants/banca-girasole/suites/long/runs/latest", java_script_enabled=scripts)
    page.locator("#about summary").click()
    page.locator("#failing").get_by_role("link", name="Next").click()
    expect(page.locator("#failing .lines .case")).to_have_count(5)
    assert "failing=2" in page.url
    expect(page.locator("#about[open]")).to_have_count(int(scripts))  # only a page that was not reloaded


def test_no_page_scrolls_sideways_on_a_phone(demo):
    runs = [f"{demo.suite}/runs/{key}" for key in demo.keys]
    shared = ["", demo.suite, f"{demo.suite}/reference", *runs]
    for role, paths in {"house": shared, "owner": [*shared, *(f"{run}/promote" for run in runs)]}.items():
        page = demo.open(role, locale="it-IT", **PHONE)
        for path in paths:
            assert page.goto(demo.url + path).ok
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == 390, path
