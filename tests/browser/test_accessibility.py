"""Every page, as axe-core sees it in light and dark, and on a phone with names that do not fit."""

import re
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from digline.core import CaseResult, run_from_json, run_to_json
from digline.core.gate.opaque_ids import opaque_id
from digline.host.activity import Actor
from digline.host.audit.audit_file import make_audit_file
from digline.host.baselines.approval import promote
from digline.host.requests.rules import set_request_policy
from digline.server.app import create_app
from digline.server.settings import Settings
from digline.store.runs.documents import TRIALS
from digline.store.runs.refused import RefusedRun, write_refused_run
from tests.browser.dashboard import DESK, PHONE
from tests.support.builders import day
from tests.support.marked import (
    MARKER,
    NOTE,
    RECEIPT,
    REQUEST,
    keep_marked,
    marked,
    marked_run,
    marked_verdict,
    receipt_marked,
    request_marked,
    store_marked,
    talk_marked,
)

LONG = "<img src=x>" + "W" * 200
SUITE = "W" * 100
NOT_PAGES = (
    "/healthz",
    "/readyz",
    ".zip",
    "/api/",
    "/login/",
    "/sso",
    "/live",
    ".csv",
    ".xlsx",
    ".json",
    ".html",
)

WCAG_22 = {"rules": {"target-size": {"enabled": True}}}
COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"]}
VIOLATIONS = """async options => (await axe.run({...options, resultTypes: ["violations"]})).violations
    .map(found => `${found.id}: ${found.nodes[0].html.slice(0, 200)}`)"""
# A card clips what it holds, so the page's own width does not tell all.
STICKING_OUT = """() => [...document.querySelectorAll("main *, .masthead > *")]
    .filter(each => each.getBoundingClientRect().right > innerWidth && !each.closest(".unseen"))
    .map(each => each.outerHTML.slice(0, 120)).slice(0, 3)"""


@pytest.fixture
def awkward(demo):
    """A suite in which every name, reason and answer is markup and far too long. Gives its newest run."""
    stored = replace(demo.stored, name=SUITE)
    first = marked_run()
    runs = [
        replace(
            first, results=[*first.results, CaseResult(marked("lost"), [marked_verdict(0, marked("check"))])]
        ),
        marked_run((0.1, 0.9), on=2),
        marked_run((0, 0), on=3, threshold=0.3, model="b", text="b"),
    ]
    write_refused_run(stored, RefusedRun(1, day(1), "not_started", LONG, {"en": LONG, "it": LONG}))
    for run in runs:
        lengthened = run_from_json(run_to_json(run).replace(MARKER, LONG))
        last = run is runs[-1]
        placed = replace(lengthened, tenant=stored.tenant, suite=SUITE, environment=LONG[: 100 + last])
        store_marked(stored, placed, edited=last, marker=LONG)
    promote(stored, runs[0].key, replacing="none", rules=None, by=LONG, reason=LONG)
    keep_marked(stored, runs[-1].key, LONG)
    receipt_marked(stored, LONG)
    talk_marked(stored, runs[-1].key, f"{LONG}-case", LONG)
    request_marked(stored, replace(placed, created_at=day(4)), LONG)
    return runs[-1].key


def faults_of(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    found = page.evaluate(STICKING_OUT)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append("it scrolls sideways")
    page.evaluate(AXE_SCRIPT)
    for scheme, options in (("dark", COLOURS), ("light", WCAG_22)):
        page.emulate_media(color_scheme=scheme)
        found += page.evaluate(VIOLATIONS, options)
    return [f"{page.url}: {fault}" for fault in found]


@pytest.mark.parametrize(("role", "lang"), [("owner", "it"), ("house", "en")])
def test_every_page_on_a_phone(demo, awkward, role, lang):
    page = demo.open(role, f"tenants/banca-girasole/suites/{SUITE}/runs/latest", lang=lang, viewport=PHONE)
    token = page.locator("#worse a.whole").first.get_attribute("href").split("/")[-1].partition("?")[0]
    routes = [
        route
        for route in create_app(Settings(demo.store, None)).routes
        if "GET" in getattr(route, "methods", ())
    ]
    paths = [route.path for route in routes if not any(part in route.path for part in NOT_PAGES)]
    faults, seen = [], set()
    for path in paths:
        if role == "house" and "{suite}" not in path:
            continue
        address = path[1:].format(
            tenant="banca-girasole",
            suite=SUITE,
            key=awkward,
            token=token,
            number=2,
            ticket="x",
            request=REQUEST,
            note=NOTE,
            receipt=RECEIPT,
        )
        reply = page.goto(demo.url + address)
        assert reply.status in (200, 403), path
        if (shown := (page.title(), reply.status)) not in seen:  # several addresses lead to one page
            seen.add(shown)
            faults += faults_of(page)
    demo.expect_refusal(403)
    assert not faults and len(seen) > 5, "\n".join(faults)


def test_the_pages_that_only_a_form_leads_to(demo, awkward):
    suite, faults = f"tenants/banca-girasole/suites/{SUITE}", []
    page = demo.open("owner", f"{suite}/resolve", viewport=PHONE)

    def send(button):
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()
        faults.extend(faults_of(page))

    page.fill("#text", page.request.get(f"{demo.url}{suite}/reference/baseline.json").text())
    send("Show the names")
    page.goto(f"{demo.url}{suite}/case-upload")
    table = f"id,{LONG},answer\n{LONG}-case,{LONG},{LONG}\n{LONG},{LONG},{LONG}\n"
    page.set_input_files("#file", {"name": f"{LONG}.csv", "mimeType": "text/csv", "buffer": table.encode()})
    send("Show the preview")
    page.check("[name=replace]")
    send("Update the preview")
    page.goto(f"{demo.url}{suite}/erase")
    page.fill("#matching", f"{LONG[-100:]}-answer")
    send("Find their cases")
    page.locator("[type=radio][value=erase]").first.check()
    page.check("[name=confirm]")
    send("Erase for good")
    expect(page.locator("h1")).to_have_text("1 case was erased.")
    assert not faults, "\n".join(faults)


def test_a_trial_and_the_pages_that_show_only_counts(demo, awkward):
    suite, stored, faults = f"tenants/banca-girasole/suites/{SUITE}", replace(demo.stored, name=SUITE), []
    set_request_policy(stored, lambda rules: replace(rules, house_sees="counts"), Actor(demo.store, "owner"))
    trial = f"{suite}/runs/{opaque_id(TRIALS.keys(stored)[0])}"
    for role, paths in (("owner", [trial, f"{trial}/accept"]), ("house", ["", suite, trial])):
        page = demo.open(role, lang="it", viewport=PHONE)
        for path in paths:
            assert page.goto(demo.url + path).ok
            faults += faults_of(page)
    assert not faults, "\n".join(faults)


def test_each_state_and_each_outcome_on_a_wide_screen(demo):
    page, faults = demo.open("owner"), []
    runs = [f"runs/{key}" for key in demo.keys]
    for path in (f"{runs[2]}/promote", runs[3], f"{runs[0]}/receipt", "diff", runs[4]):
        page.goto(f"{demo.url}{demo.suite}/{path}")
        faults += faults_of(page)
    page.locator("#worse a.whole").first.click()
    expect(page.locator("#answers")).to_be_visible()
    faults += faults_of(page)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    faults += faults_of(page)
    assert not faults, "\n".join(faults)


def test_the_report_file_on_a_phone(demo, awkward):
    page = demo.open("reader", viewport=PHONE)
    file = page.request.get(f"{demo.url}tenants/banca-girasole/suites/{SUITE}/runs/latest/report.html").text()
    page.goto("about:blank")
    page.set_content(file)
    assert faults_of(page) == []


@pytest.mark.parametrize("viewport", [PHONE, DESK], ids=["phone", "desk"])
def test_the_keyboard_alone_reaches_a_case(demo, viewport):
    page = demo.open("owner", viewport=viewport)

    def tab_to(words):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").strip() == words:
                return page.keyboard.press("Enter")
        raise AssertionError(f"the keyboard does not reach {words}")

    for words, heading in [("Open the report", "3 of 20 cases got worse."), ("Sara Monteleone",) * 2]:
        tab_to("Skip to the content")
        tab_to(words)
        expect(page.locator("h1")).to_have_text(heading)


@pytest.mark.parametrize("locale", ["en", "it"])
def test_the_auditors_file_and_a_receipt_fit_a_phone_and_print(demo, awkward, locale):
    data, _ = make_audit_file(
        Actor(demo.store, "owner"), demo.stored.tenant, "", "", names=True, locale=locale
    )
    page = demo.open("owner", f"tenants/{demo.stored.tenant}/erasures/{RECEIPT}", lang=locale, viewport=PHONE)
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1
    page.goto("about:blank")
    page.set_content(ZipFile(BytesIO(data)).read("index.html").decode())
    assert faults_of(page) == []
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('main li')].every(each => each.checkVisibility())")
