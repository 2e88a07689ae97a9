"""Each role's work: in both languages, with and without scripts, and behind a proxy."""

import csv
import io

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from digline.core import run_from_json
from tests.browser.dashboard import PHONE, speaking

WORSE = ["Sara Monteleone", "Chiara Valenti", "Francesca Leone"]
VERDICT = {"en": "3 of 20 cases got worse.", "it": "3 casi su 20 sono peggiorati."}

WAYS = [("it", True, "keeps"), ("en", False, "strips"), ("en", True, None), ("it", False, None)]


def in_turn(ways):
    return pytest.mark.parametrize(("lang", "scripts", "proxy"), ways)


def follow(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        follow(page, name)
    data = download.value.path().read_bytes()
    if not download.value.suggested_filename.endswith(".xlsx"):
        return data.decode("utf-8-sig")
    csv.writer(text := io.StringIO()).writerows(load_workbook(io.BytesIO(data)).active.values)
    return text.getvalue()


@in_turn(WAYS)
def test_a_reader_on_a_phone_learns_for_whom_it_got_worse(demo, lang, scripts, proxy):
    demo.serve(proxy)
    words, page = speaking(lang), demo.open("reader", lang=lang, scripts=scripts, viewport=PHONE)
    follow(page, words("Open the report"))
    expect(page.locator("h1")).to_have_text(VERDICT[lang])
    expect(page.locator("h1")).to_be_in_viewport(ratio=1)
    expect(page.locator("#worse a.whole")).to_have_text([WORSE[2], *WORSE[:2]])

    follow(page, WORSE[0])
    expect(page.locator(".answer h3")).to_have_text([words("Approved answer"), words("New answer")])
    expect(page.locator(".answer del")).to_have_text(
        "Negli altri Paesi la commissione è di 2 euro a operazione."
    )
    expect(page.locator("#history .run")).to_have_count(5)
    follow(page, words("Next case"))
    expect(page.locator("h1")).to_have_text(WORSE[1])

    follow(page, words("Menu"), "button")
    follow(page, words("Report"))
    page.get_by_label(words("Group"), exact=True).select_option(label="Mutui")
    if not scripts:
        follow(page, words("Search"), "button")
    page.wait_for_url("**?group=*")
    expect(page.locator("#worse a.whole")).to_have_text(WORSE[2:])
    page.reload()
    page.get_by_role("searchbox").fill("PENALI")
    if not scripts:
        page.get_by_role("searchbox").press("Enter")
    expect(page.locator("#found a.whole")).to_have_text(["Andrea Palumbo"])
    assert "penali" not in page.url.lower() and "Mutui" not in page.url

    lines = list(csv.DictReader(downloaded(page, words("Download the spreadsheet")).splitlines()))
    assert {line[words("Case")] for line in lines if line[words("Outcome")] == words("Got worse")} == set(
        WORSE
    )


@in_turn([("en", True, "strips"), ("it", False, None)])
def test_the_house_learns_how_many_and_meets_no_name(demo, lang, scripts, proxy):
    demo.serve(proxy)
    words, page = speaking(lang), demo.open("house", lang=lang, scripts=scripts)
    follow(page, words("Open the report"))
    expect(page.locator("h1")).to_have_text(VERDICT[lang])
    seen = [
        page.content(),
        *(downloaded(page, words(f"Download the {x}")) for x in ("report", "spreadsheet")),
    ]
    token = page.locator("#worse a.whole .token").first.inner_text()
    page.locator("#worse a.whole").first.click()
    expect(page.locator("h1")).to_contain_text(token)
    seen.append(page.content())
    for entry, shows in [
        ("History", "#trends"),
        ("Compare two runs", "#pair .tiles"),
        ("Baseline", "#cases"),
    ]:
        follow(page.get_by_role("navigation", name=words("Menu")), words(entry))
        expect(page.locator(shows)).to_be_visible()
        seen.append(page.content())
    seen.append(downloaded(page, words("Download the file")))
    assert token in seen[-1] and [name for name in demo.names() if name in "".join(seen)] == []


@in_turn(WAYS[:2])
def test_the_owner_approves_a_run_hands_over_tokens_and_erases_a_person(demo, lang, scripts, proxy):
    demo.serve(proxy)
    words, page = speaking(lang), demo.open("owner", f"{demo.suite}/runs/latest", lang=lang, scripts=scripts)
    follow(page, words("Review and approve"))
    page.get_by_label(words("The reason for your decision")).fill("Ask the branch first.")
    follow(page, words("Not sure"), "button")
    expect(page.locator(".notice.tone-unjudged:visible")).to_contain_text("Ask the branch first.")

    follow(page, words("Review and approve"))
    page.get_by_label(words("I accept that these results are worse than the baseline.")).check()
    page.get_by_label(words("The reason for your decision")).fill("Shorter answers are what we asked for.")
    follow(page, words("Approve as the baseline"), "button")
    expect(page.locator("h1")).to_have_text(words("The new baseline is in force"))
    page.reload()
    handed_over = downloaded(page, words("Download the file"))
    assert run_from_json(handed_over).key == demo.keys[-1]
    assert [name for name in demo.names() if name in handed_over] == []

    follow(page, words("Tokens to names"))
    upload = {"name": "baseline.json", "mimeType": "application/json", "buffer": handed_over.encode()}
    page.get_by_label(words("Or a file, such as the baseline that it holds")).set_input_files(upload)
    follow(page, words("Show the names"), "button")
    follow(page, WORSE[0])
    case = page.url
    follow(page, words("Erase this case"))
    page.get_by_label(words("I understand that this cannot be undone.")).check()
    follow(page, words("Erase for good"), "button")
    expect(page.locator("main")).to_contain_text(words("What digline cannot reach"))
    assert "/erasures/" in page.url and WORSE[0] not in page.content()
    page.goto(case)
    expect(page.locator("h1")).to_have_text(words("Erased case"))
    follow(page, words("Activity"))
    expect(page.locator("#entries")).to_contain_text("Shorter answers are what we asked for.")
    follow(page, words("People"))
    expect(page.locator(".case strong")).to_have_text(["editor", "house", "owner", "reader"])

    follow(page, words("Sign out"), "button")
    expect(page.locator("h1")).to_have_text(words("Sign in"))
