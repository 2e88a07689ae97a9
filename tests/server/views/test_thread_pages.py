import html
import re
from itertools import product

import pytest

from digline.core.gate.opaque_ids import opaque_id
from digline.host.threads.questions import MOST_AN_HOUR
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES
from tests.support.marked import MARKER
from tests.support.talk import PERSON, preview_of
from tests.support.who_may import RULES

HOSTILE = '<script>alert(1)</script>"><img src=x> {{ 7*7 }} \x1b[2J\u202e\n::set-output x::1\n##[error]no'


def test_the_house_asks_by_token_and_the_owners_people_read_a_name(talk):
    assert talk.house.submit(talk.address("ask"), text=f"Why {talk.other_token}?").status_code == 303
    for path in (talk.address(), f"{talk.suite}/cases/{talk.token}", f"{talk.suite}/threads"):
        named, projected = (html.unescape(each.get(path).text) for each in (talk.editor, talk.house))
        assert PERSON in named and "refund" in named and "Why" in named
        assert f"Why {talk.other_token}?" in projected and PERSON not in projected
    assert "Waits for a reply" in talk.owner.get(f"{talk.suite}/runs/latest").text


def all_that_the_house_gets(talk):
    values = {"tenant": "acme", "suite": "support", "ticket": "x", "number": 1, "request": "x", "note": "x"}
    keys = (talk.first, talk.worse, opaque_id(talk.worse))
    got = {}
    for method, template in RULES:
        for key, case in product(keys if "{key}" in template else keys[:1], ("", talk.token)):
            path = template.format(key=key, receipt="x", token=talk.token, **values)
            if method == "GET" and not path.endswith(".xlsx"):  # which has the time in it
                reply = (talk.api if path.startswith("/api") else talk.house).get(path, params={"case": case})
                got[path, case] = (reply.status_code, re.sub(r"\d+ (second|minute)s? ago", "", reply.text))
    return got


@pytest.mark.parametrize("only_counts", [False, True])
def test_what_the_house_gets_is_the_same_with_and_without_what_was_not_released(talk, only_counts):
    talk.at_home("ask", "--case", talk.token, "Why?")
    talk.reply("It is the greeting.")
    if only_counts:
        talk.show_only_counts()
    before = all_that_the_house_gets(talk)
    for case in (True, False):
        talk.comment(MARKER, case=case)
        talk.owner.get(talk.draft(MARKER, case=case))
    talk.owner.get(preview_of(talk.stand_in(MARKER)))
    assert talk.owner.submit(talk.address("reply", case=False), act="close").status_code == 303
    assert MARKER in talk.owner.get(talk.address(case=False)).text
    after = all_that_the_house_gets(talk)
    assert after == before and "It is the greeting." in str(after)


def test_with_only_counts_a_thread_tells_nothing_of_a_run(talk):
    talk.at_home("ask", "--case", talk.token, "Why?")
    later = talk.run()
    assert talk.threads()[0]["passes_in"] == later
    talk.show_only_counts()
    [thread] = talk.threads()
    assert (thread["run"], thread["passes_in"]) == (opaque_id(talk.worse), None)
    talk.at_home("ask", "--run", talk.worse, "A guess at its key", expect=64)
    assert opaque_id(talk.worse) in talk.at_home("ask", "--run", thread["run"], "And the run?").out
    assert talk.worse not in talk.house.get(f"{talk.suite}/runs/{thread['run']}").text


def test_a_later_run_that_passes_is_told_until_one_fails_again(talk):
    talk.comment("Odd")
    assert "A later run passes" not in talk.owner.get(talk.address()).text
    talk.run()
    assert "A later run passes" in talk.owner.get(talk.address()).text
    talk.run("N")
    assert "A later run passes" not in talk.owner.get(talk.address()).text


def test_a_thread_is_closed_and_opened_again_and_a_comment_opens_it_only_inside(talk):
    talk.at_home("ask", "--case", talk.token, "Why?")
    stale = talk.owner.hidden_fields(talk.address("reply"))
    talk.at_home("ask", "--case", talk.token, "Well?")
    assert talk.owner.post(talk.address("reply"), data=stale | {"act": "close"}).status_code == 409
    assert "unsent" in talk.owner.submit(talk.address("reply"), act="close", text="unsent").text
    talk.owner.submit(talk.address("reply"), act="close")
    assert talk.threads()[0]["closed"] and "question to answer" not in talk.owner.get("/").text
    talk.comment("One more thing")
    assert talk.threads()[0]["closed"] and "is closed" not in talk.owner.get(talk.address()).text
    talk.at_home("ask", "--case", talk.token, "Well?")
    assert not talk.threads()[0]["closed"]
    talk.house.submit(talk.address("ask"), act="close")
    assert talk.threads()[0]["closed"]


def test_a_comment_is_deleted_by_its_writer_or_an_owner(talk):
    for text in ("First", "Second"):
        talk.comment(text)
    first, second = re.findall(r'name="delete" value="(\w+)"', talk.editor.get(talk.address()).text)
    assert talk.person("reader").submit(talk.address(), delete=first).status_code == 403
    talk.editor.submit(talk.address(), delete=first)
    assert b"First" not in (kept := NOTES.file(talk.stored).read_bytes()) and b"Second" in kept
    talk.owner.submit(talk.address(), delete=second)
    assert "There is no thread yet" in talk.owner.get(f"{talk.suite}/threads").text


def test_what_the_house_types_stays_text(talk):
    talk.at_home("ask", "--case", talk.token, HOSTILE)
    for person, path in product((talk.owner, talk.house), (talk.address(), f"{talk.suite}/threads")):
        page = person.get(path).text
        assert "&lt;script&gt;" in page and "{{ 7*7 }}" in page
        assert not any(each in page for each in ("<script>alert", "<img src=x", "\x1b", "\u202e"))
    printed = talk.at_home("threads").out
    assert "\x1b" not in printed and "##[" not in printed and "  | ::set-output" in printed
    assert talk.threads()[0]["messages"][0]["text"] == HOSTILE


@pytest.mark.parametrize(
    ("sent", "status", "words"),
    [
        ({"text": " \n"}, 400, "is empty"),
        ({"text": "x" * 4001}, 400, "the limit is 4,000"),
        ({"text": "x" * 60_000}, 413, "larger than 50 kB"),
        ({"text": 1}, 400, "cannot be read"),
        ({"text": "x", "case": "A" * 22}, 404, "nothing at this address"),
        ({"text": "x", "case": PERSON}, 404, "nothing at this address"),
        ({"text": "x", "run": "../x"}, 404, "nothing at this address"),
    ],
)
def test_a_bad_message_is_refused(talk, sent, status, words):
    reply = talk.api.post(f"/api/v1{talk.suite}/threads", json=sent)
    assert (reply.status_code, talk.threads()) == (status, []) and words in reply.text


def test_the_house_has_a_rate_and_a_repeat_does_not_count(talk):
    def send(text):
        return talk.api.post(f"/api/v1{talk.suite}/threads", json={"text": text}).status_code

    assert {send("😀" * 4000), send("😀" * 4000), *(send(str(n)) for n in range(1, MOST_AN_HOUR))} == {200}
    assert "60 messages an hour" in talk.at_home("ask", "One more", expect=64).err
    refused = talk.house.submit(talk.address("ask"), text="Not lost")
    assert refused.status_code == 429 and "Not lost</textarea>" in refused.text
    assert talk.comment("The owner's people are not held up").status_code == 303


def test_the_list_has_every_thread_over_its_pages(talk, monkeypatch):
    monkeypatch.setattr("digline.server.views.api.PAGE_SIZE", 2)
    for flags in ((), ("--case", talk.token), ("--case", talk.other_token), ("--run", talk.first)):
        talk.at_home("ask", *flags, "Why?")
    assert len(talk.threads()) == 4
    assert talk.at_home("threads", "--run", talk.first).out.count("Why?") == 1


def test_an_erasure_takes_the_cases_thread_and_tells_the_house_no_name(talk, cli):
    talk.at_home("ask", "--case", talk.token, "Why?")
    talk.release(preview_of(talk.stand_in("Where is my pen?")))
    for guess in ("Is it D'Angelo Niccolo?", "Is it Mario Bianchi?"):
        talk.at_home("ask", guess)
    talk.comment("That is NICCOLO' D’ANGELO again", case=False)
    talk.reply("It is about the greeting.", case=False)
    cli("erase", "--case", PERSON, "--yes")
    [thread] = talk.threads()
    assert [each["text"] for each in thread["messages"]] == ["", "", "It is about the greeting."]
    page = talk.owner.get(talk.address(case=False)).text
    assert page.count(">[erased]<") == 2 and "Mario Bianchi" in page
    draft = talk.draft(f"It was {PERSON}.", case=False)
    assert f">{talk.token}</code>." in talk.owner.get(draft).text
    talk.owner.submit(draft, act="discard")
    kept = b"".join(path.read_bytes() for path in talk.root.glob(".digline/**/*") if path.is_file()).lower()
    assert b"angelo" not in kept and b"my pen" not in kept


@pytest.mark.parametrize("how", ["delete", "prune"])
def test_threads_and_stand_ins_go_with_their_run(talk, cli, how):
    talk.at_home("ask", f"{MARKER}?")
    talk.at_home("ask", "--run", talk.first, "About the baseline")
    talk.release(preview_of(talk.stand_in(MARKER)))
    if how == "delete":
        cli("delete", "--run", talk.worse)
    else:
        cli("prune", "--keep-days", 0)
    assert [each["run"] for each in talk.threads()] == [talk.first]
    assert not any(MARKER.encode() in area.file(talk.stored).read_bytes() for area in (MESSAGES, NOTES))


def test_a_damaged_thread_hides_no_report_and_tells_the_house_nothing(talk):
    talk.comment("Odd")
    before = talk.house.get(f"{talk.suite}/runs/latest").text
    NOTES.file(talk.stored).write_text("damaged")
    assert talk.house.get(f"{talk.suite}/runs/latest").text == before
    page = talk.owner.get(f"{talk.suite}/runs/latest")
    assert page.status_code == 200 and "notes/support.sqlite is damaged" in page.text
    MESSAGES.file(talk.stored).parent.mkdir()
    MESSAGES.file(talk.stored).write_text("damaged")
    assert "sqlite" not in talk.at_home("ask", "Why?", expect=64).err


def test_what_waits_for_each_role(talk, cli):
    def waiting(person):
        found = re.search(r'id="waiting".*?</section>', person.get("/").text, re.S)
        return re.findall(r'">([^<]+)</a>', found[0]) if found else []

    talk.api.post(f"/api/v1{talk.suite}/requests", json={"commit": "c" * 40})
    talk.at_home("ask", "Why?")
    talk.stand_in("Where is my pen?")
    assert waiting(talk.owner) == [
        "1 question to answer",
        "1 draft to release",
        "A run to decide: it is worse",
        "No change is being checked: ask whoever runs the server to start the worker",
        "Commit cccccccc: it waits for your permission to run",
    ]
    assert (waiting(talk.editor), waiting(talk.house)) == (["1 question to help with"], [])
    talk.reply("The greeting", case=False)
    cli("register", "--run", talk.worse, "--disposition", "rejected", "--reason", "Rude")
    assert waiting(talk.owner) == [
        "1 draft to release",
        "No change is being checked: ask whoever runs the server to start the worker",
        "Commit cccccccc: it waits for your permission to run",
    ]
    assert (waiting(talk.editor), waiting(talk.house)) == ([], ["1 thread has a reply"])
