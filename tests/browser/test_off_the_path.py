"""Every form, for someone who does not go straight through it. And pages that are left open."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.threads import Subject
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.cases.case_edits import add_case
from digline.host.cases.drafts import variable_field
from digline.host.requests.asking import ask_as_house
from digline.host.threads.comments import add_note
from digline.server.routes import ROUTES
from digline.store.activity_log import ActivityLog
from digline.store.name_table import minting
from digline.store.people.subscriptions import Subscriptions
from digline.store.runs.documents import read_run, write_run
from digline.store.threads.notes import NOTES
from tests.support.site import quick_hash

# By the name of its route: the field to type in, the text, and the button.
FORMS = {
    "promote": ("#reason", "Wanted by the board", "Approve as the baseline"),
    "accept": ("#reason", "Wanted by the board", "Accept the change"),
    "decide": ("#reason", "Not this one", "Reject"),
    "settings": ("#may_lose", "33", "Save the settings"),
    "resolve": ("#text", "What is this token?", "Show the names"),
    "erase": ("#matching", "Monteleone", "Find their cases"),
    "people": ("#name", "giulia", "Add this person"),
    "new_case": (f"#{variable_field('domanda')}", "Siete aperti il sabato?", "Add the case"),
    "save_case": ("#must_say", "subito", "Save"),
    "set_aside": ("#aside-reason", "We no longer sell it", "Set them aside"),
    "preview": ("#reason", "From the call centre", "Import the cases"),
    "restore": ("#reason", "It was better before", "Restore this version"),
    "review": ("#remark", "It leaves out the fee", "Wrong"),
    "ask": ("#text", "What changed?", "Send to the owner"),
    "comment": ("#text", "It is the new prompt", "Comment"),
    "reply": ("#text", "It is the new prompt", "Preview as a reply"),
    "release": ("#text", "It is the new prompt", "Preview again"),
    "new_stand_in": (f"#{variable_field('domanda')}", "Siete aperti il sabato?", "Save"),
    "stand_in": (f"#{variable_field('domanda')}", "Siete aperti il sabato?", "Save"),
    "subscription": ("#address", "giulia@example.com", "Save"),
}
MISTAKES = {
    "save_case": "subito",
    "settings": "a third",
    "people": "no such/name",
    "subscription": "giulia",
} | dict.fromkeys(["preview", "restore", "review", "set_aside"], "x" * 2001)
SEARCHES = {"run", "suite", "cases"}
BUTTONS = {"run_now": ("", "Run now"), "decide_request": ("/requests", "Allow")}  # with the page that has it
NOT_KEPT = {"login", "logout", "password", "upload", "mend_input"}
POSTED = {
    route.name: route.path for route in ROUTES if route.method == "POST" and route.rights.sign_in != "token"
}


def test_every_form_is_here():
    assert POSTED.keys() == FORMS.keys() | BUTTONS.keys() | SEARCHES | NOT_KEPT


def sign_in(demo, page, role="owner"):
    page.fill("[name=username]", role)
    page.fill("[name=password]", demo.passwords[role])
    with page.expect_navigation():
        page.press("[name=password]", "Enter")


def acts(demo):
    entries = ActivityLog(demo.store, demo.stored.tenant).entries()
    with NOTES.reading(demo.stored) as notes:  # neither these nor people's addresses are in the log
        unlogged = [*notes.where(), *Subscriptions(accounts_of(demo.store)).of(demo.stored.tenant).items()]
    return [e.event for e in entries if e.event.action not in ("read", "signed_in", "signed_out")] + unlogged


def upload(page):
    page.set_input_files(
        "#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"domanda,label\nQuando?,positive"}
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Show the preview").click()


class Form:
    def __init__(self, demo, name):
        self.field, self.text, self.button = FORMS[name]
        with minting(demo.stored) as mint:
            values = {"key": demo.keys[-1], "token": mint("case", "Sara Monteleone"), "number": 1}
        if name == "accept":
            trial = replace(read_run(demo.stored, values["key"]), created_at=timestamp())
            write_run(demo.stored, trial, trial=True)
            values["key"] = trial.key
        if name == "restore":
            add_case(
                demo.stored, Case("later", {"domanda": "Perché?"}, label="positive"), by="editor", reason=""
            )
        if name in ("release", "stand_in"):
            kind, text = (
                ("reply", "So far") if name == "release" else (name, '{"vars": {"domanda": "So far"}}')
            )
            subject = Subject(values["key"], values["token"])
            values["note"] = add_note(demo.stored, Actor(demo.store, "owner"), subject, kind, text)
        self.role = "house" if name == "ask" else "owner"
        path = POSTED[{"preview": "upload", "set_aside": "cases"}.get(name, name)]
        self.page = demo.open(
            self.role,
            path.format(tenant=demo.stored.tenant, suite=demo.stored.name, **values)[1:],
            scripts=False,
        )
        if name == "restore":
            self.page.get_by_role("link", name="Go back to this version").click()
        if name == "preview":
            upload(self.page)
        for folded in self.page.locator(f"details:has({self.field}) > summary").all():
            folded.click()
        self.page.locator(self.field).first.fill(self.text)
        if name == "new_case":
            self.page.select_option("#label", "positive")
        for box in [*self.page.locator("[name=accept]").all(), *self.page.locator(".tick input").all()[:2]]:
            box.check()

    def send(self):
        for secret in self.page.locator("[type=password]:visible").all():
            secret.fill("a long password")
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=self.button).first.click()

    def expect_back(self):
        expect(self.page.get_by_role("alert").filter(has_text="the form was not sent")).to_be_visible()
        expect(self.page.locator(self.field).first).to_have_value(self.text)
        expect(self.page.locator("[name=accept]:not(:checked)")).to_have_count(0)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.long
def test_a_form_outlives_its_sign_in(demo, name):
    form, before = Form(demo, name), acts(demo)
    form.page.context.clear_cookies()
    form.send()
    expect(form.page.locator("main")).to_contain_text("Sign in again to go back to it")
    sign_in(demo, form.page, form.role)
    form.expect_back()
    assert acts(demo) == before
    if name not in ("promote", "save_case", "comment", "ask"):  # the rest is the same code for every form
        return
    form.page.reload()
    form.expect_back()

    other_tab = form.page.context.new_page()
    form.page.context.clear_cookies()
    other_tab.goto(demo.url)
    sign_in(demo, other_tab, form.role)
    form.send()
    form.expect_back()
    assert acts(demo) == before
    form.send()
    expect(form.page.locator("main")).not_to_contain_text("was not sent")
    once = acts(demo)
    form.page.go_back()
    expect(form.page.locator("main")).not_to_contain_text("was not sent")
    assert acts(demo) == once


@pytest.mark.parametrize("name", FORMS)
def test_a_mistake_is_named_and_changes_nothing_and_once_it_is_mended_the_form_acts_once(demo, name):
    form, before = Form(demo, name), acts(demo)
    if name == "save_case":
        form.button = "Set it aside"  # with no reason
    form.page.locator(form.field).fill(mistake := MISTAKES.get(name, " "))
    form.send()
    expect(form.page.get_by_role("alert")).to_be_visible()
    expect(form.page.locator(form.field)).to_have_value(mistake)
    expect(form.page.locator("[name=accept]:not(:checked)")).to_have_count(0)
    assert acts(demo) == before
    demo.expect_refusal(400)
    if name in ("resolve", "erase"):  # which only look something up
        return

    form.button, sent = FORMS[name][2], []
    form.page.locator(form.field).fill(form.text)
    form.page.on("request", lambda request: request.method == "POST" and sent.append(request))
    form.send()
    once = acts(demo)
    assert once != before
    form.page.request.fetch(sent[0])  # a double click
    form.page.reload()
    assert acts(demo) == once
    demo.expect_refusal(400)
    demo.expect_refusal(409)


@pytest.mark.parametrize("name", BUTTONS)
def test_a_button_outlives_its_sign_in_and_acts_once(demo, name):
    ask_as_house(demo.stored, Actor(demo.store, "token:1"), "c" * 40, "", again=False)
    (path, button), before = BUTTONS[name], acts(demo)
    page, other_tab = (demo.open("owner", demo.suite + path, scripts=False) for _ in range(2))
    page.context.clear_cookies()
    page.get_by_role("button", name=button).click()
    sign_in(demo, page)
    expect(page.get_by_role("alert")).to_contain_text("the form was not sent")
    assert acts(demo) == before

    for each in (page, other_tab):
        each.get_by_role("button", name=button).click()
        expect(each.get_by_role("alert")).to_contain_text(re.compile("is (allowed|requested)"))
        each.reload()
    assert len(acts(demo)) == len(before) + 1


@pytest.mark.parametrize("name", ["comment", "subscription"])
def test_what_was_typed_does_not_come_back_to_someone_from_the_house(demo, name):
    form = Form(demo, name)
    form.page.context.clear_cookies()
    form.send()
    sign_in(demo, form.page, "house")
    assert "was not sent" in form.page.content() and form.text not in form.page.content()


def test_after_the_sign_in_ended_a_download_and_signing_out_lead_to_signing_in(demo):
    page = demo.open("owner", f"{demo.suite}/runs/latest")
    page.context.clear_cookies()
    page.get_by_label("Download the report").click()
    page.fill("[name=username]", "owner")
    page.fill("[name=password]", demo.passwords["owner"])
    with page.expect_download() as download:
        page.press("[name=password]", "Enter")
    assert download.value.suggested_filename.startswith(demo.stored.name)
    expect(page.locator("main")).to_contain_text("is being downloaded")
    page.context.clear_cookies()
    page.get_by_role("button", name="Sign out").click()
    sign_in(demo, page)
    assert page.url == demo.url


def test_an_upload_after_the_sign_in_ended_asks_for_the_file_again(demo):
    page = demo.open("editor", f"{demo.suite}/case-upload", scripts=False)
    page.context.clear_cookies()
    upload(page)
    sign_in(demo, page, "editor")
    expect(page.get_by_role("alert")).to_contain_text("the form was not sent")
    upload(page)
    page.reload()
    expect(page.locator("h1")).to_have_text("Check the file")


def test_the_first_of_two_sign_in_tabs_still_works(demo):
    first = demo.open("owner")
    first.context.clear_cookies()
    first.reload()
    (second := first.context.new_page()).goto(demo.url)
    sign_in(demo, second)
    sign_in(demo, first)
    assert first.url == demo.url


@pytest.mark.parametrize("scripts", [True, False])
def test_a_search_holds(demo, scripts):
    page = demo.open("owner", f"{demo.suite}/runs/latest", scripts=scripts)
    page.get_by_role("searchbox").fill("sara mont")
    page.get_by_role("searchbox").press("Enter")
    page.wait_for_url(re.compile("find="))
    assert "sara" not in page.url.lower()
    page.locator("#found a.whole").click()
    expect(page.locator("h1")).to_have_text("Sara Monteleone")
    expect(page.get_by_role("link", name="Next case")).to_have_count(0)
    for step in (page.go_back, page.reload, page.locator("a[lang=it]").click):
        step()
        expect(page.get_by_role("searchbox")).to_have_value("sara mont")
        expect(page.locator("#found a.whole")).to_have_count(1)


def test_back_after_a_search_is_the_whole_report(demo):
    page = demo.open("owner", f"{demo.suite}/runs/latest")
    whole = page.url
    for words, found in (("sara mont", 1), ("nobody at all", 0)):
        page.get_by_role("searchbox").fill(words)
        expect(page.locator("#found a.whole")).to_have_count(found)
    page.go_back()
    expect(page).to_have_url(whole)


def test_pages_that_are_left_open_follow_the_verdict(demo):
    def arrives(position):
        write_run(demo.stored, replace(read_run(demo.stored, demo.keys[position]), created_at=timestamp()))

    arrives(1)
    pages = [demo.open("house", path) for path in ("", demo.suite)]
    for page in pages:
        expect(page.locator(".state")).to_have_text("Not worse")
    arrives(-1)
    for page in pages:
        expect(page.locator(".state")).to_have_text("Worse", timeout=30_000)


@pytest.mark.parametrize("fault", ["down", "proxy"])
def test_a_page_that_cannot_reach_the_server_says_so_and_recovers(demo, fault):
    page = demo.open("reader", f"{demo.suite}/runs/latest")
    gateway = {"status": 502, "content_type": "text/html", "body": '<div id="found">Bad gateway</div>'}
    page.route("**/runs/**", lambda route: route.abort() if fault == "down" else route.fulfill(**gateway))
    page.get_by_role("searchbox").fill("sara")
    expect(page.locator("#out-of-date")).to_be_visible()
    expect(page.locator("#worse")).to_be_visible()
    page.unroute("**/runs/**")
    page.get_by_role("searchbox").fill("sara mont")
    expect(page.locator("#out-of-date")).to_be_hidden()
    demo.faults.clear()  # the browser logs each failed request


def test_a_printed_report_has_its_folded_parts(demo):
    page = demo.open("reader", f"{demo.suite}/runs/latest")
    page.emulate_media(media="print")
    assert page.evaluate("document.querySelector('#about dl').checkVisibility()")


def test_what_was_resolved_survives_back_and_can_be_downloaded(demo):
    page = demo.open("owner", f"{demo.suite}/resolve", scripts=False)
    projection = page.request.get(f"{demo.url}{demo.suite}/reference/baseline.json").body()
    page.set_input_files(
        "#file", {"name": "baseline.json", "mimeType": "application/json", "buffer": projection}
    )
    page.get_by_role("button", name="Show the names").click()
    page.get_by_role("link", name="Sara Monteleone").click()
    expect(page.locator("h1")).to_have_text("Sara Monteleone")
    page.go_back()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all of this reading").click()
    assert '"case_id": "Sara Monteleone"' in download.value.path().read_text("utf-8")


def test_an_erasure_comes_back_with_the_cases_that_were_unticked(demo):
    page = demo.open("owner", f"{demo.suite}/erase", scripts=False)
    page.fill("#matching", "Orlandi\nMonteleone")
    page.get_by_role("button", name="Find their cases").click()
    for choice in page.locator("[value=strike]").all():
        choice.check()
    page.locator("[value=leave]").first.check()
    page.check("[name=confirm]")
    page.context.clear_cookies()
    page.get_by_role("button", name="Erase for good").click()
    sign_in(demo, page)
    expect(page.locator("[value=leave]").first).to_be_checked()
    expect(page.locator("[value=erase]:checked").first).to_be_visible()
    expect(page.locator("[name=confirm]")).not_to_be_checked()


def test_a_reload_asks_before_it_empties_a_text(demo):
    page = demo.open("editor", f"{demo.suite}/runs/latest/thread")
    page.fill("#text", "Half written")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    expect(page.locator("#text")).to_have_value("Half written")


def test_the_language_switch_asks_before_it_empties_a_form(demo):
    page = demo.open("owner", f"{demo.suite}/runs/latest/promote")
    page.fill("#reason", "Half written")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.locator("a[lang=it]").click()
    expect(page.locator("#reason")).to_have_value("Half written")


@pytest.mark.parametrize("name", sorted(SEARCHES))
@pytest.mark.parametrize(("role", "back"), [("owner", "Monteleone"), ("house", "")])
def test_a_search_outlives_its_sign_in_and_never_reaches_the_house(demo, name, role, back):
    page = demo.open(
        "owner", POSTED[name].format(tenant=demo.stored.tenant, suite=demo.stored.name, key="latest")[1:]
    )
    page.context.clear_cookies()
    page.get_by_role("searchbox").fill("Monteleone")
    if name == "suite":  # the other is sent as one types
        page.get_by_role("searchbox").press("Enter")
    sign_in(demo, page, role)
    if (name, role) == ("cases", "house"):  # whose page has no search
        assert "Monteleone" not in page.content()
    else:
        expect(page.get_by_role("searchbox")).to_have_value(back)
    demo.expect_refusal(401)


def test_the_password_form_off_the_path(demo):
    page, new = demo.open("owner", "password", scripts=False), "another long password"

    def send(again=new):
        for field, text in (("#present", demo.passwords["owner"]), ("#new", new), ("#again", again)):
            page.fill(field, text)
        with page.expect_navigation():
            page.press("#again", "Enter")

    before = acts(demo)
    send("a slip of the hand")
    expect(page.get_by_role("alert")).to_contain_text("differ")
    page.context.clear_cookies()
    send()
    sign_in(demo, page)
    expect(page.get_by_role("alert")).to_contain_text("the form was not sent")
    assert acts(demo) == before
    send()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Your password was changed.")
    page.go_back()
    assert len(acts(demo)) == len(before) + 1
    demo.expect_refusal(400)


def test_a_confirmation_comes_back_after_a_sign_in(demo):
    page = demo.open("owner", f"tenants/{demo.stored.tenant}/people", scripts=False)
    page.get_by_text("Change the access of reader").click()
    remove, before = page.get_by_role("button", name="Remove the access"), acts(demo)
    remove.click()
    expect(page.locator("h1")).to_have_text("Remove the access of reader?")
    page.context.clear_cookies()
    remove.click()
    sign_in(demo, page)
    expect(page.locator("h1")).to_have_text("Remove the access of reader?")
    assert acts(demo) == before


def test_back_to_a_form_that_had_a_mistake_is_that_form(demo):
    page = demo.open("editor", f"{demo.suite}/new-case")
    for question in ("", "Quando?"):
        page.get_by_label("domanda").fill(question)
        with page.expect_navigation():
            page.get_by_role("button", name="Add the case").click()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Add a case")
    demo.expect_refusal(400)


def test_a_review_keeps_a_message_that_is_not_sent_yet_and_a_comment_keeps_a_remark(demo):
    page = Form(demo, "review").page
    page.fill("#text", "Is the fee new?")
    page.get_by_role("button", name="Wrong").click()
    expect(page.locator("#text")).to_have_value("Is the fee new?")
    expect(page.locator("#review li")).to_contain_text("It leaves out the fee")
    page.fill("#remark", "Or perhaps not")
    page.get_by_role("button", name="Comment").click()
    expect(page.locator("#remark")).to_have_value("Or perhaps not")
    expect(page.locator("#thread li").last).to_contain_text("Is the fee new?")


def test_a_form_stays_while_the_server_is_down(demo):
    page = demo.open("owner", f"{demo.suite}/settings")
    page.fill("#may_lose", "33")
    page.context.set_offline(True)
    page.get_by_role("button", name="Save the settings").click()
    expect(page.locator("#out-of-date")).to_be_visible()
    page.context.set_offline(False)
    demo.faults[:] = [fault for fault in demo.faults if "DISCONNECTED" not in str(fault)]
    with page.expect_navigation():
        page.get_by_role("button", name="Save the settings").click()
    expect(page.locator("#may_lose")).to_have_value("33")


def test_a_poll_that_finds_the_sign_in_ended_leaves_what_was_typed(demo):
    page = demo.open("owner", f"{demo.suite}/settings")
    page.fill("#may_lose", "33")
    page.context.clear_cookies()
    page.evaluate("htmx.ajax('GET', location.href, {target: '#out-of-date', swap: 'none'})")
    page.get_by_role("button", name="Save the settings").click()
    sign_in(demo, page)
    expect(page.locator("#may_lose")).to_have_value("33")
    demo.expect_refusal(401)


def test_a_form_outlives_a_password_that_has_to_be_chosen(demo):
    form = Form(demo, "comment")
    accounts_of(demo.store).set_password("owner", quick_hash(), must_choose=True)
    form.page.context.clear_cookies()
    form.send()
    demo.passwords = {**demo.passwords, "owner": "a long password"}
    sign_in(demo, page := form.page)
    for name, text in (
        ("present", "a long password"),
        ("new", "another long one"),
        ("again", "another long one"),
    ):
        page.fill(f"[name={name}]", text)
    page.press("[name=again]", "Enter")
    form.expect_back()
