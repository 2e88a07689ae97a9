import io
from dataclasses import replace

import openpyxl
from bs4 import BeautifulSoup

from digline.core import CaseResult
from digline.host.accounts.people import People
from digline.host.activity import at_terminal
from digline.report.pages.run_pair import RunPair
from digline.store.cases.reviews import agreement
from tests.support.builders import run_of, verdict
from tests.support.site import quick_hash, text_of


def soup(reply):
    return BeautifulSoup(reply.text, "html.parser")


def test_two_runs_with_other_pass_marks_are_held_to_one():
    def scored(mark, on):
        cases = (
            CaseResult(id, [verdict(score, threshold=mark)]) for id, score in (("a", 0.6), ("b", on / 10))
        )
        return replace(run_of(*cases, on=on), config_hash=f"{on}" * 16)

    pair = RunPair(scored(0.5, 8), scored(0.7, 9))
    assert (pair.marks, pair.left_out, [row.case_id for row in pair.rows]) == ({"check": 0.7}, [], ["b"])


def test_a_reports_workbook_has_the_question_both_answers_and_the_reason(kept):
    kept.approve_first()
    kept.run({"Where is my card?": "Lost"})
    reader = kept.person("reader", headers={"Accept-Language": "it"})
    data = reader.get(f"{kept.suite}/runs/latest/cases.xlsx").content
    header, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.values
    [anna] = [row for row in rows if row[0] == "anna"]
    assert header[-5] == "Domanda"
    assert anna[-5:] == (
        "Where is my card?",
        "in the post",
        "in the post",
        "Lost",
        "says: la risposta non dice ciò che è atteso",
    )


def test_an_old_report_says_that_there_is_a_newer_one(site):
    for role in ("owner", "house"):
        pages = (
            text_of(site.person(role).get(f"{site.suite}/runs/{key}")) for key in (site.first, site.worse)
        )
        assert ["There is a newer run." in page for page in pages] == [True, False]


def test_an_exact_name_comes_first(kept):
    kept.imports("id,question,expected\nannalisa,Hi,x\nother,I am Lisa,x\nlisa,Hello,x")
    kept.run()
    reader = kept.person("reader")
    for page, links in (
        (f"{kept.suite}/cases", "#list a.whole"),
        (f"{kept.suite}/runs/latest", "#found a.whole"),
    ):
        found = soup(reader.get(reader.submit("/", page, words="Lisa").headers["location"])).select(links)
        assert [link["href"].split("?")[0].removesuffix("/edit") for link in found] == [
            kept.page_of(id) for id in ("lisa", "other", "annalisa")
        ]


def test_the_breadcrumbs_lead_back_to_the_page_of_each_list(kept):
    kept.imports("id,question,expected\n" + "".join(f"c{n},Q{n},x\n" for n in range(120)))
    kept.run()
    reader = kept.person("reader")
    link = soup(reader.get(f"{kept.suite}/runs/latest?passing=2&runs_page=3")).select_one("#passing a.whole")
    _, history, report = (each["href"] for each in soup(reader.get(link["href"])).select(".crumbs a"))
    assert history.endswith("?page=3") and "passing=2" in report


def test_reversed_dates_are_told_in_the_auditors_form(site):
    owner = site.person("owner")
    address = soup(owner.get("/tenants/acme/activity")).select_one("#audit form")["action"]
    form = soup(owner.get(address, params={"since": "2026-03-02", "until": "2026-03-01"})).select_one(
        "#audit[open]"
    )
    assert form.select_one("[role=alert]") and form.select_one("#audit-since")["value"] == "2026-03-02"


def test_a_reply_answers_no_question_that_came_after_it_was_written(talk):
    talk.at_home("ask", "--case", talk.token, "Why?")
    draft = talk.draft("It is the greeting.")
    talk.at_home("ask", "--case", talk.token, "And since when?")
    talk.release(draft)
    assert "Waits for a reply" in talk.owner.get(f"{talk.suite}/threads").text
    talk.reply("Since Monday.")
    assert "Waits for a reply" not in talk.owner.get(f"{talk.suite}/threads").text


def test_names_that_differ_only_in_capitals_are_one(cli, monkeypatch):
    add = ("user", "add", "--tenant", "acme", "--role", "reader", "--password-stdin")
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough password"))
    cli(*add, "Élise")
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough password"))
    assert "is taken" in cli(*add, "élise", expect=64).err


def test_a_new_holder_of_a_name_does_not_own_its_comments(talk):
    talk.editor.submit(talk.address(), text="Mine")
    note = soup(talk.editor.get(talk.address())).select_one("[name=delete]")["value"]
    (people := People(at_terminal(talk.root))).remove("editor")
    people.accounts.create("editor", quick_hash(), None, {"acme": "editor"})
    other = talk.person("editor")
    assert "removed since" in other.get(talk.address()).text
    assert other.submit(talk.address(), delete=note).status_code == 403


def test_a_search_box_and_a_thread_share_no_id_or_name(talk):
    boxes = soup(talk.owner.get(f"{talk.suite}/runs/latest")).select("textarea, [type=search]")
    assert len({box["id"] for box in boxes}) == len({box["name"] for box in boxes}) == len(boxes) > 1


def test_known_failures_are_reviewed_and_a_disagreement_stays_counted(kept):
    answers, editor = {"Where is my card?": "It was mailed"}, kept.person("editor")
    kept.cli("promote", "--run", kept.run(answers), "--replacing", "none")
    key = kept.run(answers)
    assert editor.get(f"{kept.suite}/runs/latest/review").headers["location"].startswith(kept.page_of("anna"))
    editor.submit(f"{kept.page_of('anna')}?run={key}", finding="accept")
    editor.submit(f"{kept.page_of('anna')}?run={kept.run(answers)}", finding="right")
    assert ("says", 1, 0, 1, 0) in agreement(kept.stored)
