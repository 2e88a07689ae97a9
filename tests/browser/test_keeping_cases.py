"""An editor's work, from a workbook to an accepted answer."""

import json

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.support.site import PASSWORD

ROWS = [
    ["Casi di prova"],
    [],
    ["Question", "Risposta attesa"],
    ["Where is my card?", "in the post"],
    ["What does it cost?", "two euro"],
]


@pytest.mark.parametrize("scripts", [True, False])
def test_an_editor_uploads_corrects_reviews_and_accepts(cli, browser, no_cases_yet, scripts):
    kept, book = no_cases_yet, Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save("mine.xlsx")
    with browser.new_context(java_script_enabled=scripts) as context:
        page = context.new_page()

        def choose(name, role="button"):
            with page.expect_navigation():
                page.get_by_role(role, name=name).first.click()

        page.goto(kept.url)
        page.fill("[name=username]", "editor")
        page.fill("[name=password]", PASSWORD)
        choose("Sign in")
        choose("Cases for a new suite", "link")
        page.fill("#name", "support")
        choose("Go on")
        choose("Upload a file", "link")
        page.set_input_files("#file", "mine.xlsx")
        choose("Show the preview")
        expect(page.get_by_label("Risposta attesa")).to_have_value("expected")
        choose("Import the cases")
        choose("What does it cost?", "link")
        page.get_by_label("Expected answer").fill("two euros")
        choose("Save")

        answers = {"What does it cost?": "It is two euros."}
        cli("promote", "--run", kept.run(answers), "--replacing", "none")
        kept.run(answers := answers | {"Where is my card?": "It was mailed."}, "--compare", expect=1)
        choose("Reviews", "link")
        choose("Review the answers", "link")
        expect(page.locator("#answers")).to_contain_text("It was mailed.")
        with page.expect_navigation():
            page.keyboard.press("a") if scripts else page.get_by_role("button", name="accept it").click()
        expect(page.get_by_role("alert")).to_contain_text("is accepted from the next run on")

        kept.run(answers)
        verdict = json.loads(cli("compare", "--json").out)
        assert (verdict["worse_cases"], verdict["cautions"]) == (0, ["cases_edited"])
        choose("Report", "link")
        expect(page.locator(".state")).to_contain_text("with 1 caution")
