"""A page is remembered only while it would be made the same."""

import re
import time
from dataclasses import replace

import pytest

from digline.server import request_context
from digline.store.base.files import locked
from digline.store.base.locks import run_lock_file
from digline.store.baselines.baseline import BASELINES
from digline.store.runs.documents import RUNS, write_run
from digline.store.runs.journal_area import JOURNALS
from tests.support.marked import MARKER, marked, marked_run
from tests.support.site import case_token


@pytest.fixture
def made(monkeypatch):
    pages, render = [], request_context.render
    monkeypatch.setattr(
        request_context, "render", lambda name, *a, **k: pages.append(name) or render(name, *a, **k)
    )
    return pages


@pytest.fixture
def remembered(made):
    def ask_until_it_is(person, path):
        for _ in range(50):
            made.clear()
            page = person.get(path).text
            if not made:
                return page
            time.sleep(0.03)
        pytest.fail("it was never remembered")

    return ask_until_it_is


def test_each_session_gets_its_own_form_and_each_account_its_own_page(site, remembered, made):
    path = f"{site.suite}/cases/{case_token(site)}"
    first, second, deputy, house = map(site.person, ("owner", "owner", "deputy", "house"))
    assert MARKER in remembered(first, path)

    assert second.hidden_fields(path)["csrf"] != first.hidden_fields(path)["csrf"] and not made
    assert second.submit(path, "/logout").status_code == 303
    assert second.get(path).status_code == 303
    assert "<strong>deputy</strong>" in deputy.get(path).text and MARKER not in house.get(path).text


def a_new_run(site):
    site.add(marked_run(on=3))


def damage_in_place(site):
    with RUNS.file(site.stored, site.worse).open("r+b") as file:
        file.write(b"[")


def a_lost_baseline(site):
    BASELINES.file(site.stored).unlink()


@pytest.mark.parametrize("change", [a_new_run, damage_in_place, a_lost_baseline])
@pytest.mark.parametrize("page", ["/", "{suite}", "{suite}/runs/latest"])
def test_a_change_shows_at_once(site, remembered, change, page):
    owner, path = site.person("owner"), page.format(suite=site.suite)
    before = remembered(owner, path)
    change(site)
    assert owner.get(path).text != before


def test_so_does_an_erasure(site, cli, remembered):
    owner, path = site.person("owner"), f"{site.suite}/runs/latest"
    assert marked("case") in remembered(owner, path)
    cli("erase", "--case", marked("case"), "--yes")
    assert marked("case") not in owner.get(path).text


def test_so_does_a_run_whose_process_dies(site, remembered):
    owner, key = site.person("owner"), marked_run(on=5).key
    JOURNALS.write(site.stored, b"", key)
    with locked(run_lock_file(site.stored, key)):
        assert "A newer run is in progress" in remembered(owner, "/")
    assert "A newer run is in progress" not in owner.get("/").text


def test_so_does_a_new_suite(site, remembered):
    owner = site.person("owner")
    remembered(owner, "/")
    write_run(replace(site.stored, name="billing"), replace(marked_run(), suite="billing"))
    assert "billing" in owner.get("/").text


@pytest.mark.parametrize("page", ["runs/latest", "runs/latest/promote", "reviews"])
def test_a_page_of_the_newest_run_links_to_itself_by_that_runs_key(site, page):
    shown = site.person("owner").get(f"{site.suite}/{page}").text
    assert site.worse in re.search(r'href="([^"]*language=it[^"]*)"', shown)[1]
