import json
import os
import subprocess
from pathlib import Path

import pytest

from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_run
from tests.support.builders import DIGLINE, snapshot
from tests.support.kept import TABLE


def counts(done):
    said = json.loads(done.out)
    return [said[name] for name in ("new", "changed", "same", "removed", "version")]


def test_an_import_adds_and_updates_by_id_and_removes_only_when_asked(kept):
    table = "id,question,expected\nanna,Where is my card?,at the branch\n"
    table += "bruno,Perché è così caro?,two euros\nzeno,Hi,Hello"
    assert counts(kept.imports(table, "--json", "--dry-run", "--replace")) == [1, 1, 1, 1, 1]
    assert "1 stored case is not in the file" in kept.imports(table).out
    assert [(c.id, c.expected, c.group) for c in kept.cases().values()] == [
        ("anna", "at the branch", "cards"),
        ("bruno", "two euros", "fees"),
        ("ottavia-17", "Dear Ottavia", "cards"),
        ("zeno", "Hello", None),
    ]
    assert counts(kept.imports(table, "--json")) == [0, 0, 3, 0, 2]
    assert counts(kept.imports(table, "--json", "--replace")) == [0, 0, 3, 1, 3]
    assert [*kept.cases()] == ["anna", "bruno", "zeno"] and kept.cases(1)["anna"].expected == "in the post"


def test_a_row_without_an_id_updates_the_case_that_asks_the_same_in_the_stored_spelling(kept):
    done = kept.imports("QUESTION;Expected\nWhere is my card?;soon\nNew?;yes", "--json")
    anna, *_, new = kept.cases().values()
    assert counts(done) == [1, 1, 0, 0, 2] and (anna.id, anna.expected) == ("anna", "soon")
    assert [*anna.vars] == [*new.vars] == ["question"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f"{TABLE}zeno,Hi,Hello,fees,more", "line 5"),
        (f"{TABLE}anna,Hi,Hello,", "line 5"),
        ("id,question", "no case"),
    ],
)
def test_a_bad_file_names_its_cause_and_imports_nothing(kept, table, cause):
    before = snapshot(kept.root / ".digline")
    assert cause in kept.imports(table.replace("two", "three"), expect=64).err
    assert snapshot(kept.root / ".digline") == before


@pytest.mark.parametrize("ending", ["xlsx", "csv", "json", "jsonl"])
def test_an_export_of_any_version_can_be_imported_again(cli, kept, ending):
    kept.imports("id,must_say\nanna,post")
    cli("cases", "export", "--out", f"now.{ending}")
    assert counts(cli("cases", "import", f"now.{ending}", "--json", "--replace")) == [0, 0, 3, 0, 2]
    cli("cases", "export", "--out", f"then.{ending}", "--version", "1")
    assert "post" not in cli("cases", "list", "--json", "--version", "1").out.replace("in the post", "")
    assert "no version 9" in cli("cases", "export", "--out", f"x.{ending}", "--version", "9", expect=64).err


def test_the_list_and_the_history(cli, kept):
    kept.imports("id,suspended\nanna,The card service is down", "--reason", "Until Monday")
    assert cli("cases", "list").out.splitlines()[:2] == [
        "3 cases, version 2",
        "anna  Where is my card?  (set aside)",
    ]
    assert "Imported a file: 1 changed case\n   Until Monday" in cli("cases", "history").out
    versions = json.loads(cli("cases", "history", "--json").out)["versions"]
    assert [(each["number"], each["added"], each["changed"]) for each in versions] == [(2, 0, 1), (1, 3, 0)]


def test_with_no_stored_cases_each_command_says_so(cli, no_cases_yet):
    for command in (("cases", "list"), ("cases", "history"), ("run", "--stored-cases")):
        assert "holds no cases of acme/support" in cli(*command, expect=64).err


def test_a_run_records_its_version_and_a_resumed_one_keeps_it(cli, kept):
    assert RunDetails(kept.stored, kept.run()).info().cases_version == 1
    killed = subprocess.run(
        [DIGLINE, "run", "--stored-cases"], env=os.environ | {"DIE_AT": "bruno"}, capture_output=True
    )
    assert killed.returncode < 0
    kept.imports("id,question,expected\nzeno,Hi,Hello")
    resumed = cli("run", "--resume").out.strip()
    assert (
        len(read_run(kept.stored, resumed).results),
        RunDetails(kept.stored, resumed).info().cases_version,
    ) == (3, 1)
    assert len(read_run(kept.stored, kept.run()).results) == 4


def test_a_file_replaces_the_cases_of_a_python_suite(cli, kept):
    Path("answers.json").write_text("{}")
    assert len(read_run(kept.stored, cli("run", "--cases", "cases.csv").out.strip()).results) == 3
    assert "not both" in cli("run", "--cases", "cases.csv", "--stored-cases", expect=64).err


def test_the_pages_own_italian_names_columns_and_a_case_with_no_right_answer_is_pointed_out(kept):
    done = kept.imports("Domanda;Risposta corretta;Non deve dire;Gruppo\nChi?;Io;tu;a\nDove?;;;a")
    added = [*kept.cases().values()][-2]
    assert (added.vars, added.expected, *added.must_not_say, added.group) == (
        {"question": "Chi?"},
        "Io",
        "tu",
        "a",
    )
    assert "1 new case has no expected answer" in done.err


def test_a_file_that_takes_back_someones_change_is_pointed_out(kept):
    kept.person("editor").submit(kept.page_of("anna") + "/edit", expected="at the branch")
    assert "replaces a change by editor" in kept.imports(TABLE, "--dry-run").err
    assert "replaces" not in kept.imports(TABLE.replace("in the post", "at the branch")).err


def test_an_export_has_one_column_for_the_answer_whatever_it_was_called(cli, kept):
    kept.imports("question;Risposta attesa\nChi?;Io")
    cli("cases", "export", "--out", "out.csv")
    table = Path("out.csv").read_text("utf-8")
    assert '"expected"' not in table and "0 changed" in kept.imports(table).out
    kept.imports(table.replace("in the post", "soon").replace("Io", "Noi"))
    assert [case.expected for case in kept.cases().values()] == ["soon", "two euros", "Dear Ottavia", "Noi"]


def test_a_pdf_is_no_table(kept):
    assert "is a PDF document" in kept.imports("%PDF-1.4\n1 0 obj\n", name="a.pdf", expect=64).err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,must_say\nanna,a"),
        ("a.csv", "id,note\nanna,a"),
        ("a.json", '[{"id": "anna", "answer": "a"}]'),
    ],
)
def test_a_file_without_the_questions_column_leaves_the_question(kept, name, text):
    assert "1 changed" in kept.imports(text, name=name).out
    assert kept.cases()["anna"].vars["question"] == "Where is my card?"
