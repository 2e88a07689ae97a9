import html
import io
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from bs4 import BeautifulSoup

from digline.cases.export import write_case_file
from digline.core.refusals import Refusal
from tests.support.kept import SUITE
from tests.support.site import text_of

HEADER = ["N.", "Argomento", "Quesito del cliente", "Risposta da dare", "Note"]


def workbook(*rows, formats=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, shown in formats:
        book.active[cell].number_format = shown
    book.save(file)
    return file.getvalue()


def send(person, page, **changes):
    """The preview's form, as a browser sends it."""
    form = BeautifulSoup(person.get(page).text, "html.parser").select_one("#confirm").find_parent("form")
    fields = {}
    for each in form.select("[type=hidden], select"):
        chosen = each if each.name == "input" else each.select_one("[selected]") or each.option
        fields.setdefault(each["name"], []).append(chosen["value"])
    return person.post(page, data=fields | changes)


def uploaded(kept, data):
    editor = kept.person("editor")
    return editor, editor.upload(f"{kept.suite}/case-upload", data, "casi.xlsx").headers["location"]


def test_it_is_fitted_to_the_suite_and_its_notes_are_no_part_of_the_test(cli, kept):
    def sheet(note):
        rows = [1, "Mutui", "Qual è il tasso?", 0.035, note], [2, None, "E il costo?", "due euro"]
        return workbook(["Casi di prova", "marzo 2026"], HEADER, *rows, formats=[("D3", "0.0%")])

    editor, preview = uploaded(kept, sheet("da rivedere"))
    said = html.unescape(editor.get(preview).text)
    assert "D3 is read as '3,5%'" in said and "The input “question”" in said and "'N.', 'Argomento'" in said
    send(editor, preview, act="import")
    *_, first, _ = kept.cases().values()
    assert (first.vars, first.expected) == ({"question": "Qual è il tasso?"}, "3,5%")
    kept.approve_first()

    send(*uploaded(kept, sheet("rivisto")), act="import")
    assert len(kept.cases()) == 5 and kept.cases()[first.id].column_notes["Note"] == "rivisto"
    kept.run()
    assert '"cautions": []' in cli("compare", "--json").out
    for page in (kept.page_of(first.id), kept.page_of(first.id) + "/edit"):
        assert BeautifulSoup(editor.get(page).text, "html.parser").h1.text == "Qual è il tasso?"
    again = uploaded(kept, editor.get(f"{kept.suite}/cases.xlsx").content)
    assert "This file would change nothing" in text_of(editor.get(again[1]))
    cli("erase", "--matching", "rivisto", "--yes")
    assert first.id not in kept.cases()


def test_the_header_can_be_chosen(kept):
    editor, preview = uploaded(kept, workbook(["Banca", "2026"], ["Testo", "Risposta data"], ["Chi?", "Lei"]))
    send(editor, preview, act="update", header_line="2")
    send(editor, preview, act="import")
    *_, added = kept.cases().values()
    assert (len(kept.cases()), added.vars, added.expected) == (4, {"question": "Chi?"}, "Lei")


def test_a_command_fits_a_file_that_could_not_be_run_and_takes_a_new_input_as_one(kept):
    table = "id,Testo,expected,Note\nx,Chi?,Lei,old"
    assert "--column COLUMN=question" in kept.imports(table, expect=64).err
    kept.imports(table, "--column", "testo=question")
    assert "0 new, 1 changed" in kept.imports(table.replace("old", "new")).out
    kept.imports("Quesito,Argomento\nDove?,Filiali")
    kept.imports("question,language\nWo?,de")
    kept.imports("id,language\nanna,en")
    assert kept.cases()["anna"].vars["language"] == "en"
    assert [(case.vars, case.column_notes) for case in kept.cases().values()][3:] == [
        ({"question": "Chi?"}, {"Note": "new"}),
        ({"question": "Dove?"}, {"Argomento": "Filiali"}),
        ({"question": "Wo?", "language": "de"}, {}),
    ]


def test_rows_added_to_a_download_get_ids(kept):
    sheet = openpyxl.load_workbook(io.BytesIO(kept.person("editor").get(f"{kept.suite}/cases.xlsx").content))
    header, *rows = sheet.active.values
    send(*uploaded(kept, workbook(header, [None, "First?"], *rows, [None, "Last?"])), act="import")
    assert [case.vars["question"] for case in kept.cases().values()][3:] == ["First?", "Last?"]


def test_a_suite_with_measures_takes_no_case_without_a_label(no_cases_yet):
    kept = no_cases_yet
    measured = 'run_assertions=[Accuracy("says", 0.5, 0)], record_responses'
    suite = SUITE.replace("import Not", "import Accuracy, Not").replace("record_responses", measured)
    Path("suite.py").write_text(suite.replace('"unused"', '"unused", label="positive"'))
    kept.imports("question,expected,label\nWhy?,So,positive")
    kept.run()
    editor, page = kept.person("editor"), f"{kept.suite}/new-case"
    box = BeautifulSoup(editor.get(page).text, "html.parser").select_one("textarea")["name"]
    refused = editor.submit(page, **{box: "Who?"})
    assert refused.status_code == 400 and "this one is neither: Who?" in text_of(refused)
    assert "a column named label" in kept.imports("question\nWho?", expect=64).err
    assert editor.submit(page, **{box: "Who?"}, label="negative").status_code == 303


def test_several_cases_are_set_aside_at_once(kept):
    editor, action = kept.person("editor"), f"{kept.suite}/set-aside"
    token = kept.page_of("bruno").rpartition("/")[2]
    assert "the gate stops every change" in text_of(editor.get(f"{kept.suite}/cases"))
    assert f'value="{token}" checked' in editor.submit("/", action, case=token, reason="").text
    assert editor.submit("/", f"{action}?state=in-use", every="2", reason="Old").status_code == 409
    editor.submit("/", action, case=token, reason="No such fee")
    editor.submit("/", f"{action}?state=in-use", every="2", reason="No cards")
    assert [case.suspended for case in kept.cases().values()] == ["No cards", "No such fee", "No cards"]
    assert kept.version() == 3


def test_enter_in_the_reason_does_not_drop_it(kept):
    told = kept.person("editor").submit(kept.page_of("anna") + "/edit", act="save", reason="Out of date")
    assert 'value="Out of date"' in told.text and "To set the case aside" in told.text


def test_a_file_does_not_bring_back_a_struck_name(cli, kept):
    cli("erase", "--tenant", "acme", "--name", "support", "--strike", "Ottavia Quaglia", "--yes")
    assert "a name was erased" in kept.imports("id,question\nottavia-17,I am Ottavia Quaglia").err
    assert kept.cases()["ottavia-17"].vars["question"] == "I am [erased]"


def test_excels_limit_counts_an_emoji_twice(kept):
    case = kept.cases()["anna"]
    assert write_case_file([replace(case, expected="😀" * 16_383 + "a")], ".xlsx")
    with pytest.raises(Refusal, match="cannot hold whole"):
        write_case_file([replace(case, expected="😀" * 16_384)], ".xlsx")


def test_a_sheets_numbers_follow_its_own_language_and_not_the_pages(kept):
    row = [
        1,
        "Mutui",
        "Vorrei sapere qual è il tasso fisso del mutuo per la prima casa",
        0.035,
        "da rivedere",
    ]
    send(*uploaded(kept, workbook(HEADER, row, formats=[("D2", "0.0%")])), act="import")
    assert [*kept.cases().values()][-1].expected == "3,5%"


def test_a_first_sheet_gets_a_question_and_notes(no_cases_yet):
    editor = no_cases_yet.person("editor")
    data = workbook(HEADER, [1, "Mutui", "Qual è il tasso?", "Fisso", "da rivedere"])
    send(
        editor,
        editor.upload(f"{no_cases_yet.suite}/case-upload", data, "casi.xlsx").headers["location"],
        act="import",
    )
    [case] = no_cases_yet.cases().values()
    assert (case.vars, case.expected, case.column_notes["Note"]) == (
        {"question": "Qual è il tasso?"},
        "Fisso",
        "da rivedere",
    )


def test_a_first_import_with_the_wrong_input_can_be_replaced(no_cases_yet):
    no_cases_yet.imports("Cliente,Testo\nAda,Chi?")
    editor, preview = uploaded(no_cases_yet, workbook(["question", "expected"], ["Chi?", "Lei"]))
    send(editor, preview, act="update", role=["variable", "expected"])
    assert "Remove the stored cases that are not in this file" in editor.get(preview).text
    for act in ("update", "import"):
        send(editor, preview, act=act, replace="yes")
    assert [case.vars for case in no_cases_yet.cases().values()] == [{"question": "Chi?"}]


def test_a_first_import_under_another_usual_name_can_be_mended(no_cases_yet):
    no_cases_yet.imports("id,Domanda\na,Chi?")
    editor, preview = uploaded(no_cases_yet, workbook(["id", "Domanda"], ["a", "Chi?"]))
    send(editor, preview, act="update", role=["id", "input:question"])
    send(editor, preview, act="import")
    assert no_cases_yet.cases()["a"].vars["question"] == "Chi?"


@pytest.mark.parametrize("heading", ["Domanda", "Testo"])
def test_an_input_that_the_application_reads_under_another_name_is_renamed_at_a_click(no_cases_yet, heading):
    kept, sheet = no_cases_yet, workbook([heading, "Risposta attesa"], ["Chi?", "Lei"], ["Dove?", "Qui"])
    send(*uploaded(kept, sheet), act="import")
    editor, ids = kept.person("editor"), list(kept.cases())
    report = f"{kept.suite}/runs/{kept.run(expect=2)}"
    after_a_sign_in = f"{kept.suite}/mend-input"
    for page in (report, kept.suite, f"{kept.suite}/cases", after_a_sign_in, uploaded(kept, sheet)[1]):
        assert f"named “question”, and 2 cases call it “{heading}”" in text_of(editor.get(page))
    assert "An editor or an owner can rename it" in text_of(kept.person("reader").get(report))
    assert heading not in kept.person("house").get(report).text

    for _ in range(2):
        assert editor.submit(report, f"{kept.suite}/mend-input").status_code == 303
    assert (kept.version(), list(kept.cases())) == (2, ids)
    assert "looks for an input" not in editor.get(report).text
    kept.run()
    assert "This file would change nothing" in text_of(editor.get(uploaded(kept, sheet)[1]))


def test_an_input_that_only_some_cases_have_misnamed_is_renamed_in_those(kept):
    kept.imports('[{"id": "ugo", "vars": {"Domanda": "Chi?"}, "expected": "Lei"}]', name="more.json")
    editor, report = kept.person("editor"), f"{kept.suite}/runs/{kept.run()}"
    done = editor.get(editor.submit(report, f"{kept.suite}/mend-input").headers["location"])
    assert "The input was renamed" in done.text and kept.cases()["ugo"].vars == {"question": "Chi?"}


def test_a_key_that_another_dictionary_lacks_is_no_input(kept):
    Path("suite.py").write_text(SUITE.replace('case.vars["question"]', '{}["choices"]'))
    report = kept.person("editor").get(f"{kept.suite}/runs/{kept.run(expect=2)}")
    assert "KeyError" in report.text and "looks for an input" not in report.text


@pytest.mark.parametrize(
    "typed", ["Perche\u0301 e\u0300 cosi\u0300 caro?", "Perché\xa0è così caro?", " Perché è così caro? "]
)
def test_what_nobody_can_see_in_a_sheet_is_no_edit(kept, typed):
    assert "0 changed, 1 the same" in kept.imports(f"id,question,expected\nbruno,{typed},two\xa0euros ").out
    assert "1 changed" in kept.imports(f"id,question\nbruno,{typed.replace('caro', 'Caro')}").out


def test_a_column_that_becomes_a_new_input_is_named(kept):
    assert "'Remarks' is a new input" in kept.imports("id,Remarks\nanna,checked").err
    assert "new input" not in kept.imports("id,Remarks\nbruno,checked").err


def test_an_input_that_stands_beside_the_missing_one_is_not_taken_for_it(kept):
    kept.imports('[{"id": "ugo", "vars": {"language": "it"}, "expected": "Lei"}]', name="more.json")
    kept.imports("id,language\nanna,en")
    report = kept.person("editor").get(f"{kept.suite}/runs/{kept.run()}")
    assert "KeyError" in report.text and "looks for an input" not in report.text
