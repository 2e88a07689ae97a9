import html
import json
import re
from dataclasses import replace

import pytest

from digline.cases.case_files import load_cases
from digline.core import CaseResult
from digline.core.document.parts import RecordedResponse
from digline.core.events import NameReleased, Released
from digline.host.cases.drafts import variable_field
from digline.store.activity_log import ACTIVITY, ActivityLog
from digline.store.name_table import minting
from digline.store.runs.documents import RUNS, write_run
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES
from tests.support.builders import run_of, verdict
from tests.support.talk import PERSON, preview_of


def previewed(page):
    return html.unescape(
        re.sub("<[^>]*>", "", re.search(r'id="preview".*?dir="auto">(.*?)</p>', page, re.S)[1])
    )


def test_the_house_gets_exactly_the_preview_and_not_who_released_it(talk):
    preview = talk.draft("D'Angelo Niccolo was <b>not</b> greeted.\r\nMend it.")
    shown = previewed(talk.owner.get(preview).text)
    assert shown == f"{talk.token} was <b>not</b> greeted.\nMend it." and talk.threads() == []
    assert talk.release(preview).status_code == 303
    [message] = talk.threads()[0]["messages"]
    assert (message["text"], message["by"]) == (shown, "")
    [entry] = ActivityLog(talk.root, "acme").entries([Released])
    assert (entry.actor, entry.event.cases, entry.event.run) == ("owner", (talk.token,), talk.worse)


def test_each_finding_needs_its_own_tick(talk):
    preview = talk.draft("It said: go away and never come back. Write to a@example.com")
    assert talk.owner.get(preview).text.count("<mark>") == 2
    refused = talk.release(preview, tick="2")
    assert refused.status_code == 400 and 'value="2" checked' in refused.text and talk.released() == []
    assert talk.release(preview, tick=["1", "2"]).status_code == 303 and len(talk.released()) == 1


def test_a_name_that_is_an_ordinary_word_can_be_kept_after_a_new_preview(talk):
    preview = talk.draft("A refund is late")
    assert talk.release(preview, keep=talk.other_token, tick="1").status_code == 409
    again = talk.release(preview, act="preview", keep=talk.other_token).headers["location"]
    assert talk.release(again, keep=talk.other_token, tick="1").status_code == 303
    assert talk.released() == ["A refund is late"]


@pytest.mark.parametrize("how", ["in the box", "in another tab", "a new case"])
def test_a_text_that_changed_after_its_preview_is_not_released(talk, cli, how):
    preview = talk.draft("Ask Zeno")
    form = talk.owner.hidden_fields(preview) | {"act": "release", "text": "Ask Zeno"}
    if how == "in the box":
        form["text"] = "Ask Anna"
    elif how == "in another tab":
        talk.person("deputy").submit(preview, act="preview", text="Ask Anna")
    else:
        (talk.root / "new.csv").write_text("id,question\nzeno,Why?\n")
        cli("cases", "import", "new.csv")
    refused = talk.owner.post(preview, data=form)
    assert refused.status_code == 409 and talk.released() == []
    assert previewed(refused.text) != "Ask Zeno"


def test_two_owners_who_both_retype_a_draft_lose_nothing(talk):
    preview = talk.draft("First")
    mine = talk.owner.hidden_fields(preview)
    talk.person("deputy").submit(preview, act="preview", text="Theirs")
    refused = talk.owner.post(preview, data=mine | {"act": "preview", "text": "Mine"})
    assert refused.status_code == 409 and previewed(refused.text) == "Theirs" and "Mine</" in refused.text
    assert talk.owner.post(preview, data=mine | {"act": "discard"}).status_code == 409


def test_what_was_released_cannot_change_and_can_be_withdrawn(talk):
    preview = talk.draft("The greeting")
    form = talk.owner.hidden_fields(preview)
    talk.release(preview)
    for act in ("release", "preview", "discard"):
        assert talk.owner.post(preview, data=form | {"act": act, "text": "Other"}).status_code == 409
    assert talk.released() == ["The greeting"]
    talk.owner.submit(preview, act="withdraw")
    assert talk.released() == [""] and b"greeting" not in MESSAGES.file(talk.stored).read_bytes()
    assert "withdrew this" in talk.house.get(talk.address()).text
    page = talk.editor.get(talk.address()).text
    assert "The greeting" in page and "may have a copy" in page


def test_a_comment_is_released_only_as_a_copy(talk):
    talk.comment("It forgot to greet")
    [(_, note)] = list(notes_of(talk))
    assert talk.owner.get(f"{talk.suite}/drafts/{note.id}").status_code == 404
    assert (
        talk.owner.submit(talk.address(), f"{talk.suite}/drafts/{note.id}", act="release").status_code == 404
    )
    talk.release(talk.owner.submit(talk.address("reply"), comment=note.id).headers["location"])
    assert talk.released() == ["It forgot to greet"]


def notes_of(talk):
    with NOTES.reading(talk.stored) as table:
        return list(table.where())


def test_nothing_crosses_that_cannot_be_logged_or_guarded(talk):
    preview = talk.draft("The greeting")
    form = talk.owner.hidden_fields(preview) | {"act": "release", "text": "The greeting"}
    for path in (ACTIVITY.file(talk.stored), RUNS.file(talk.stored, talk.first)):
        sound = path.read_bytes()
        path.write_text("damaged")
        assert talk.owner.post(preview, data=form).status_code == 422
        path.write_bytes(sound)
    assert talk.released() == []


def test_the_form_of_a_stand_in_shows_the_real_case_and_starts_empty(talk):
    page = talk.editor.get(f"{talk.suite}/runs/{talk.worse}/stand-in/{talk.token}").text
    assert "near the old harbour" in page and "never come back" in page and "cannot be tried" in page
    boxes = re.findall(r"<textarea[^>]*>(.*?)</textarea>", page, re.S)
    assert len(boxes) > 2 and not "".join(boxes).strip()


def test_a_stand_in_goes_through_the_guard_and_is_run_at_home(talk, cli):
    preview = preview_of(
        talk.stand_in(f"I am {PERSON}, near the old harbour", **{variable_field("age"): "31"})
    )
    assert "Untried" in talk.owner.get(preview).text and talk.release(preview).status_code == 400
    assert "No stand-in is released" in talk.at_home("pull", "--stand-ins", "made-up.json").out
    talk.release(preview, tick="1")
    for name in ("made-up.json", "made-up.jsonl", "made-up.csv", "made-up.xlsx") * 2:
        talk.at_home("pull", "--stand-ins", name)
        [case] = load_cases(talk.root / name)
        assert talk.token in case.id and case.group is None
        assert case.vars["question"] == f"I am {talk.token}, near the old harbour"
    [case] = json.loads((talk.root / "made-up.json").read_text())
    assert (case["vars"]["age"], case["metadata"]) == (31, {"stands_for": talk.token})
    cli("run", "--cases", "made-up.csv", "--store", "home")
    assert "Stand-in: Untried" in talk.at_home("threads").out
    talk.owner.submit(preview, act="withdraw")
    talk.at_home("pull", "--stand-ins", "made-up.csv")
    assert not (talk.root / "made-up.csv").exists()


def test_pulling_stand_ins_replaces_no_other_file(talk):
    talk.release(preview_of(talk.stand_in("=1+1")))
    (own := talk.root / "cases.csv").write_text("id,question\nmine,Why?\n")
    assert "exists already" in talk.at_home("pull", "--stand-ins", own, expect=64).err
    assert "mine" in own.read_text() and ".csv" in talk.at_home("pull", "--stand-ins", "a.txt", expect=64).err
    talk.at_home("pull", "--stand-ins", "new.csv")
    assert '"\'=1+1"' in (talk.root / "new.csv").read_text("utf-8")


def test_a_stand_in_that_is_empty_or_too_long_is_refused(talk):
    for typed, words in (("", "asks nothing"), ("x" * 20_001, "the limit is 20,000")):
        form = f"{talk.suite}/runs/{talk.worse}/stand-in/{talk.token}"
        assert words in talk.editor.submit(form, **{variable_field("question"): typed}).text
    assert notes_of(talk) == []


def test_an_editor_cannot_touch_an_owners_reply(talk):
    as_stand_in = talk.draft("Mine").replace("/drafts/", "/stand-ins/")
    assert talk.editor.submit(talk.address(), as_stand_in, act="discard").status_code == 404
    assert len(notes_of(talk)) == 1


def save_names(talk, *tokens, stale=None):
    chosen = {"gate": "rules", "false_alarms": "5", "may_lose": "10", "check_name": list(tokens)}
    settings = f"{talk.suite}/settings"
    assert (
        talk.owner.post(settings, data=(stale or talk.owner.hidden_fields(settings)) | chosen).status_code
        == 303
    )


def test_names_of_checks_are_released_one_by_one(talk, monkeypatch):
    def pages():
        paths = ("", "/runs/latest", f"/cases/{talk.token}", "/reference", "/runs/latest/report.html")
        return [talk.house.get(talk.suite + path).text for path in paths]

    projection = talk.api.get(f"/api/v1{talk.suite}/runs/{talk.worse}").text
    with minting(talk.stored) as mint:
        token = mint("check", "greets")
    assert not any("greets" in page for page in pages())
    stale = talk.owner.hidden_fields(f"{talk.suite}/settings")
    save_names(talk, token, talk.token)
    save_names(talk, stale=stale)  # another tab, which knew nothing of it
    assert all("greets" in page and token not in page for page in pages())
    assert talk.api.get(f"/api/v1{talk.suite}/check-names").json()["check_names"] == {token: "greets"}
    assert talk.api.get(f"/api/v1{talk.suite}/runs/{talk.worse}").text == projection

    monkeypatch.setenv("CHECK", f"<i>greets</i> {PERSON}")
    talk.run()
    assert not any("Angelo" in page for page in pages())
    assert "It holds the name of a case" in talk.owner.get(f"{talk.suite}/settings").text
    with minting(talk.stored) as mint:
        new = mint("check", f"<i>greets</i> {PERSON}")
    save_names(talk, new)
    assert "&lt;i&gt;greets" in (shown := "".join(pages())) and "<i>greets" not in shown and token in shown
    assert ActivityLog(talk.root, "acme").count([NameReleased]) == 3


def test_the_guard_knows_the_customers_of_the_tenants_other_suites(site):
    asked = RecordedResponse("Yes", "text", "I am Ottavia Quaglia, from Pisa")
    other = replace(run_of(CaseResult("zeno-neri", [verdict()], responses=[asked])), suite="billing")
    write_run(replace(site.stored, name="billing"), other)
    owner = site.person("owner")
    reply = owner.submit(f"{site.suite}/runs/{site.worse}/reply", text="As for zeno neri and Ottavia Quaglia")
    draft = reply.headers["location"]
    assert len(re.findall('name="tick"', owner.get(draft).text)) == 2
