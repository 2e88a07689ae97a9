import html
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack

import pytest
from bs4 import BeautifulSoup

from digline.core.perimeter.mentions import text_digest
from digline.host.baselines.decisions import decide
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import writing_run
from digline.store.erasure.search import Snippet
from digline.store.name_table import minting
from digline.store.receipts.receipt import receipts_of
from tests.support.builders import snapshot
from tests.support.marked import MARKER, marked
from tests.support.site import Server, case_token, quick_hash
from tools.catalogues import ROOT


def receipt_of(owner, page, **fields):
    return owner.get(owner.submit(page, erase="1", confirm="1", **fields).headers["location"]).text


def test_the_form_erases_only_what_is_ticked_and_confirmed_and_only_once(site):
    owner, page, token = site.person("owner"), f"{site.suite}/erase", case_token(site)
    before = snapshot(site.stored.root)
    assert marked("case") in owner.get(page, params={"case": token}).text
    assert "4 cases were found" in owner.submit(page, matching=MARKER.lower()).text
    assert "No case was found" in owner.submit(page, matching="nobody").text
    unconfirmed = owner.submit(page, erase="1", offered=token)
    assert unconfirmed.status_code == 400 and marked("case") in unconfirmed.text
    with writing_run(site.stored):
        assert "in progress" in owner.submit(page, erase="1", offered=token, confirm="1").text
    assert snapshot(site.stored.root) == before

    assert marked("case") in owner.get(f"{site.suite}/runs/latest").text
    assert "1 case was erased" in receipt_of(owner, page, offered=token)
    assert "Erased already" in owner.submit(page, erase="1", offered=token, confirm="1").text
    for path in ("runs/latest", "runs/latest/cases.csv", f"cases/{token}", "reference", "diff"):
        shown = owner.get(f"{site.suite}/{path}")
        assert shown.status_code == 200 and "rased" in shown.text
        assert not any(marked(what) in shown.text for what in ("case", "answer", "question", "expected"))
    assert marked("parked") in owner.get(f"{site.suite}/reference").text


def test_the_form_erases_a_name_that_only_a_reason_holds(site):
    decide(site.stored, site.worse, "rejected", by="owner", reason="Mrs Quaglia complained")
    owner, page = site.person("owner"), f"{site.suite}/erase"
    assert 'name="confirm"' in owner.submit(page, matching="quaglia").text
    assert "1 reason" in receipt_of(owner, page, matching="quaglia")
    assert "Quaglia" not in owner.get("/tenants/acme/activity").text


PAGE = "/tenants/acme/suites/support/erase"
SUITE = """
import json, os
from digline.core import Accuracy, Contains
from digline.run import Case, Response, Suite

name = os.environ["SUITE"]
cases = [Case(id, {"q": q}, label="positive", group=g) for id, q, g in json.loads(os.environ["CASES"])]
target = lambda case: Response("Hello", input=case.vars["q"])
measure = Accuracy("contains", threshold=0.5, tolerance=0, by_group=True)
others = {"run_assertions": [measure], "record_responses": name != "quiet"}
suite = Suite("acme", "test", name, [Contains("Hello")], cases, **others)
"""


class Office(Server):
    def run(self, *cases, suite="support", reason=None):
        """Each case is an id, a question and perhaps a group."""
        self.monkeypatch.setenv("SUITE", suite)
        self.monkeypatch.setenv("CASES", json.dumps([(*each, "All")[:3] for each in cases]))
        done = self.cli("run")
        if reason:
            self.cli("promote", "--run", "latest", "--replacing", "none", "--reason", reason)
        return done

    def search(self, text="", **query):
        """The page, and its form as a browser would send it."""
        page = (self.owner.get(PAGE, params=query) if query else self.owner.submit(PAGE, matching=text)).text
        form = BeautifulSoup(page, "html.parser").select("#erasure :is([type=hidden], [checked])")
        fields = defaultdict(list, erase=["1"], confirm=["1"], matching=[text])
        for each in form:
            fields[each["name"]].append(each["value"])
        return html.unescape(page), fields

    def erase(self, fields, unchosen="erase", **changes):
        fields = {f"case-{token}": unchosen for token in fields["offered"]} | fields
        return self.owner.post(PAGE, data={**fields, **changes}, follow_redirects=True)

    def holds(self, text):
        files = (path for path in self.root.glob(".digline/**/*") if path.is_file())
        return any(text.lower().encode() in path.read_bytes().lower() for path in files)


@pytest.fixture
def office(cli, tmp_path, monkeypatch):
    (tmp_path / "suite.py").write_text(SUITE)
    with ExitStack() as stack:
        office = Office(tmp_path, stack)
        office.accounts.create("owner", quick_hash(), None, {"acme": "owner"})
        office.cli, office.monkeypatch, office.owner = cli, monkeypatch, office.person("owner")
        yield office


def test_every_spelling_is_found_in_every_suite_and_erased_at_once(office):
    office.run(
        ("a", "I am Niccolò D’Angelo"), ("b", "NICCOLO' D'ANGELO"), ("c", "D'Angelo Niccolò"), ("z", "Zeno")
    )
    escaped = json.dumps({"who": "Niccolò D’Angelo"})
    office.run(("d", "Niccolò\nD'Angelo"), ("e", escaped), ("f", "n.da@example.com"), suite="billing")
    page, form = office.search("Niccolò D'Angelo\r\nn.da@example.com")
    assert "6 cases were found" in page and len(form["offered"]) == 6
    assert "6 cases were erased" in office.erase(form).text
    assert not office.holds("angelo") and not office.holds("n.da@") and office.holds("Zeno")


def test_a_surname_is_offered_a_changed_search_erases_nothing_and_no_suite_is_wrongly_left(office):
    office.run(("anna-rossi", "Why?"), reason="Mrs Rossi is content")
    office.run(("3", "I am Anna Rossi"), suite="billing")
    page, form = office.search("Anna Rossi")
    assert "Mrs <mark>Rossi</mark> is content" in page and "text" not in form
    changed = office.erase(form, matching="Anna Rossi\nZeno", reference="R-1")
    assert changed.status_code == 400 and 'value="R-1"' in changed.text and office.holds("anna-rossi")
    receipt = office.erase(form).text
    assert (
        "2 cases were erased" in receipt and "Perhaps 1 reason" in receipt and "Other suites" not in receipt
    )


def test_a_part_of_a_word_is_offered_apart_and_unticked_with_its_context(office, cli):
    office.run(("anna", "My name is Anna Rossi, from Pisa"), ("other", "Ask Giovanna Rossini about it"))
    page, form = office.search("Anna Rossi")
    assert [form.get(f"case-{token}") for token in form["offered"]] == [None, ["leave"]]
    assert "is <mark>Anna Rossi</mark>, from Pisa" in page and "Giov<mark>anna Rossi</mark>ni" in page
    flags = ("erase", "--matching", "Anna Rossi", "--dry-run")
    assert "1 case would" in (said := cli(*flags).out) and "and are spared" in said
    assert "2 cases would" in cli(*flags, "--part-words").out
    office.erase(form)
    assert office.holds("Giovanna") and not office.holds("Pisa")


def test_the_owner_says_which_case_is_theirs_and_which_only_mentions_them(office, cli):
    office.run(
        ("anna_rossi2", "My card is lost"),
        ("marco", "I am Marco Rossi. My wife Anna Rossi told me, and the Sig.ra Rossi is right"),
        ("clerk", "Please call Sig.ra Rossi"),
        ("other", "I am Anna Verdi"),
        reason="Fine",
    )
    _, form = office.search("Anna Rossi")
    assert [form.get(f"case-{token}") for token in form["offered"]] == [["erase"], None, ["leave"]]
    unchosen = office.erase(form, unchosen="")
    assert (
        unchosen.status_code == 400 and "Choose what to do" in unchosen.text and office.holds("anna_rossi2")
    )
    receipt = office.erase(form, unchosen="strike").text
    assert "1 case was erased" in receipt and "struck from 1 other case" in receipt
    assert "Perhaps 1 case, by a part of the name" in receipt and not office.holds("Anna Rossi")
    assert office.holds("I am Marco Rossi. My wife [erased] told me, and the Sig.ra [erased] is right")
    assert office.holds("call Sig.ra Rossi") and office.holds("Anna Verdi")


def test_a_reason_that_names_them_loses_a_tax_code_that_no_case_has(office):
    office.run(("c1", "Why?"), reason="Anna Rossi (VRDNNA84A41H501K) confirmed")
    office.erase(office.search("Anna Rossi")[1])
    assert office.holds("confirmed") and not office.holds("VRDNNA")


def test_a_code_of_theirs_is_offered_and_goes_with_the_name_from_a_reason(office, cli):
    code = "RSSNNA84A41H501K"
    office.run(("c1", f"I am Anna Rossi, {code}"), ("c2", "Why?"), reason=f"Checked {code} by hand")
    cli("register", "--run", "latest", "--disposition", "unsure", "--reason", "Fine")
    cli("run", "--label", f"Anna Rossi {code}, or Mrs Rossi")
    page, form = office.search("Anna Rossi")
    assert f"Checked <mark>{code}</mark>" in page
    office.erase(form, text=[*form["text"], text_digest(f"Checked {code} by hand")])
    assert not office.holds(code) and not office.holds("rossi")


def test_a_form_that_is_used_again_with_other_ticks_erases_those_too(office):
    office.run(("anna", "Anna Rossi"), ("other", "Giovanna Rossini"))
    _, form = office.search("Anna Rossi")
    first = office.erase(form)
    assert office.erase(
        form, **{f"case-{form['offered'][1]}": "erase"}
    ).url != first.url and not office.holds("Giovanna")


def test_a_reason_is_shown_before_it_changes_and_can_be_kept(office, cli):
    office.run(("refund", "When?"), ("other", "Why?"), reason="The refund policy is new")
    cli("register", "--run", "latest", "--disposition", "unsure", "--reason", "See the case refund")
    with minting(StoredSuite(office.root, "acme", "support")) as mint:
        token = mint("case", "refund")
    page, form = office.search(case=token)
    assert "The <mark>refund</mark> policy is new" in page and len(form["text"]) == 2
    receipt = office.erase(form, text=[text_digest("See the case refund")]).text
    assert "Perhaps 1 reason" in receipt
    assert "The refund policy is new" in cli("activity").out and not office.holds("See the case")


def test_a_reason_with_their_name_is_reported_when_they_are_erased_by_id(office, cli):
    others = [(f"other-{n}", "Dear Banca Aurora") for n in range(3)]
    office.run(
        ("c-17", "Dear Banca Aurora, I am Ottavia Quaglia"), *others, reason="Quaglia Ottavia is content"
    )
    cli("register", "--run", "latest", "--disposition", "unsure", "--reason", "Banca Aurora has to decide")
    with minting(StoredSuite(office.root, "acme", "support")) as mint:
        token = mint("case", "c-17")
    page, form = office.search(case=token)
    assert "may be about them too" in page and not form["text"] and "has to decide" not in page
    assert "Quaglia Ottavia is content" in cli("erase", "--case", "c-17", "--dry-run").out
    assert "Perhaps 1 reason" in office.erase(form).text


def test_the_receipt_is_kept_has_an_address_and_holds_no_name(office, cli):
    office.run(("Ottavia Quaglia", "Why?"), ("other", "When?"))
    _, form = office.search("Ottavia Quaglia")
    for reference in ("OQuaglia-1", "a letter", "Marco Bianchi 3", "BNCMRC80A01H501X"):
        refused = office.erase(form, reference=reference)
        assert (
            refused.status_code == 400 and f'value="{reference}"' in refused.text and office.holds("Quaglia")
        )
    first, second = (office.erase(form, reference="DSR-2026-014") for _ in range(2))
    assert first.url == second.url and len(receipts_of(office.root, "acme")) == 1
    italian = office.owner.get(first.url, params={"language": "it"}, follow_redirects=True).text
    assert "DSR-2026-014" in italian and 'lang="it"' in italian and "Quaglia" not in italian
    assert first.url.path in office.owner.get("/tenants/acme/activity").text
    assert office.owner.get("/tenants/acme/erasures.json").text == cli("erase", "--receipts").out


def test_a_name_that_is_a_groups_label_is_erased_there_too(office, cli, tmp_path):
    office.run(("a", "Why?", "Clients of Ottavia Quaglia"), ("b", "When?"), reason="Fine")
    for question in ("Why?", "Why not?"):
        (tmp_path / "a.csv").write_text(f"id,q,group\na,{question},Clients of Ottavia Quaglia\n")
        cli("cases", "import", "a.csv")
    projected = json.loads(cli("project").out)
    assert "label of 1 group is erased" in office.erase(office.search("Quaglia Ottavia")[1]).text
    assert not office.holds("quaglia") and json.loads(cli("project").out) == projected
    cli("compare", "--name", "support")
    assert "[erased] " in office.owner.get("/tenants/acme/suites/support/cases").text


def test_a_group_with_only_the_surname_is_offered_and_erased_if_ticked(office):
    office.run(("a", "I am Ottavia Quaglia", "Complaints Quaglia"), ("b", "When?"), reason="Fine")
    page, form = office.search("Ottavia Quaglia")
    box = BeautifulSoup(page, "html.parser").select_one("input[name=group]")
    assert not box.has_attr("checked")
    assert "label of 1 group is erased" in office.erase(form | {"group": [box["value"]]}).text
    assert not office.holds("quaglia")


def test_the_page_says_what_could_not_be_searched(office):
    office.run(("a", "Hello"))
    office.run(("1", "I am Ottavia Quaglia"), ("2", "Why?"), suite="quiet")
    assert "The questions of 2 cases were not recorded" in office.search("Ottavia Quaglia")[0]


def test_a_row_number_that_is_now_someone_else_can_be_unblocked(office, cli):
    office.run(("7", "I am Ottavia Quaglia"), ("8", "Why?"), reason="Fine")
    page, form = office.search("Ottavia Quaglia")
    assert "look like row numbers" in page
    office.erase(form)
    assert "--lift ID" in office.run(("7", "I am Zeno"), ("8", "Why?")).err
    assert "set 1 case aside" in office.owner.get(PAGE).text and not office.holds("Zeno")
    assert office.owner.submit(PAGE, lift="1", blocked="8").status_code == 400
    office.owner.submit(PAGE, lift="1", blocked=" 7")
    assert "erased earlier" not in office.run(("7", "I am Zeno"), ("8", "Why?")).err and office.holds("Zeno")
    assert (
        form["offered"][0] in cli("project").out
        and "lifted already" in cli("erase", "--lift", "7", expect=64).err
    )


@pytest.mark.long
def test_a_kill_between_two_suites_erases_from_both_or_from_neither(office, cli, tmp_path):
    for suite in ("billing", "support"):
        office.run(("a", "I am Ottavia Quaglia"), suite=suite)
    command = ("erase", "--all-suites", "--matching", "Ottavia Quaglia", "--yes")
    killer = [sys.executable, ROOT / "tests" / "support" / "killer.py", tmp_path, *command]
    copies = int(subprocess.run(killer, capture_output=True, text=True, check=True).stdout.split()[-1])
    left = set()
    for store in (tmp_path / f"copy-{n + 1}" for n in range(copies)):
        cli("user", "list", "--store", store)
        runs = store.glob(".digline/acme/runs/*/2*.json")
        left.add((sum(b"Quaglia" in path.read_bytes() for path in runs), len(receipts_of(store, "acme"))))
    assert left == {(2, 0), (0, 1)}


def test_without_room_nothing_is_erased(office, cli, monkeypatch):
    office.run(("a", "I am Ottavia Quaglia"))
    usage = shutil.disk_usage(office.root)._replace(free=2**20)
    monkeypatch.setattr("shutil.disk_usage", lambda path: usage)
    assert "MB of free space" in cli("erase", "--case", "a", "--yes", expect=64).err
    assert office.erase(office.search("Quaglia")[1]).status_code == 507
    assert office.holds("Quaglia") and receipts_of(office.root, "acme") == []


def test_a_case_that_is_left_goes_by_its_question_and_its_fields_stay_apart(office):
    office.run(("anna-rossi", "Why?"))
    rows = [{"vars": {"q": "Is Anna Rossi in?"}, "metadata": {"cc": "Anna Rossi", "desk": "Loans"}}]
    (office.root / "cases.json").write_text(json.dumps([*rows, {**rows[0], "vars": {"q": "Hi"}}]))
    office.cli("cases", "import", "cases.json")
    page, _ = office.search("Anna Rossi")
    assert "<mark>Anna Rossi</mark> · Loans" in page
    assert "2 other cases: “Hi”, “Is Anna Rossi in?”" in page


def test_erasing_a_groups_label_is_no_edit_and_a_removed_case_is_marked(office, cli):
    office.run(("unused", "Why?"))
    (file := office.root / "cases.csv").write_text("id,q,label\nold,Anna Rossi here,positive\n")
    cli("cases", "import", file)
    file.write_text("id,q,group,label\na,When?,Family of Anna Rossi,positive\n")
    cli("cases", "import", file, "--replace")
    cli("run", "--stored-cases"), cli("promote", "--run", "latest", "--replacing", "none")
    page, form = office.search("Anna Rossi")
    assert page.count("Removed, and kept in earlier versions") == 1
    assert "label of 1 group is erased" in office.erase(form).text
    assert json.loads(cli("run", "--stored-cases", "--compare", "--json").out)["cautions"] == []


def test_a_snippet_has_each_value_once():
    text = "Anna Rossi\n7,90 €\n7,90 €"
    assert Snippet.of(text, 0, 10) == ("", "Anna Rossi", " · 7,90 €")
    assert Snippet.of("2 €\n2 €\nAnna", 8, 12) == ("2 € · ", "Anna", "")
