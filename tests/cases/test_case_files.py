"""Cases as people, Windows and spreadsheets save them."""

import csv
import io
import json
import os
import subprocess
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from digline.core.refusals import Refusal
from digline.run import Case, load_cases
from tests.support.builders import DIGLINE
from tests.support.damage import damaged

HEADER = ["id", "question", "expected", "group", "label"]
ROWS = [["007", 'Un "caffè",\nprego', "3,50", "bar", "positive"], ["c2", "Łódź 東京", "", "", "negative"]]
CASES = [
    Case("007", {"question": 'Un "caffè",\nprego'}, "3,50", label="positive", group="bar"),
    Case("c2", {"question": "Łódź 東京"}, label="negative"),
]
OBJECTS = [
    {"id": c.id, "vars": c.vars, "expected": c.expected, "group": c.group, "label": c.label} for c in CASES
]


def delimited(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(rows, change=lambda sheet: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(data := io.BytesIO())
    return data.getvalue()


def repacked(data, change, part="sheet1.xml"):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(part) else old.read(name))
    return packed.getvalue()


TEXTS = {
    "cases.json": json.dumps(OBJECTS, indent=1, ensure_ascii=False),
    "cases.jsonl": "".join(json.dumps(each, ensure_ascii=False) + "\n\n" for each in OBJECTS),
    "cases.csv": delimited([HEADER, *ROWS]),
    "CASES.CSV": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "cases.tsv": delimited([HEADER, *ROWS], "\t"),
    "cases.txt": delimited([HEADER, *ROWS], "\t"),
    "cases": json.dumps(OBJECTS),
}
YAML = yaml.safe_dump(OBJECTS, allow_unicode=True).replace("expected: null", "expected:")
BOOK = workbook([HEADER, *ROWS])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")

    def written(content, name="cases.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_cases(folder / name, **options)

    return written


@pytest.mark.parametrize("name", TEXTS)
def test_every_format_gives_the_same_cases_however_it_is_saved(load, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for line_end in ("\n", "\r\n", "\r"):
            assert load(TEXTS[name].replace("\n", line_end).encode(encoding), name) == CASES


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_file_with_two_marks_or_joined_from_several_reads_as_a_clean_one(load, name, encoding):
    first, second = TEXTS[name], TEXTS[name].replace("007", "008").replace("c2", "c3")
    assert load(f"\ufeff\ufeff{first}".encode(encoding), name) == CASES
    for joined in (f"{first}{second}", f"{first}\ufeff{second}", f"{first.rstrip()}\ufeff{second}"):
        assert load(f"\ufeff{joined}".encode(encoding), name) == CASES + load(second, name)


def test_a_case_may_have_the_id_id(load):
    assert [case.id for case in load("id,language\nit,Italian\nid,Indonesian")] == ["it", "id"]


def test_a_semicolon_file_keeps_its_commas(load):
    assert load("id;domanda;expected\nc1;Costo, prego;3,50") == [
        Case("c1", {"domanda": "Costo, prego"}, "3,50")
    ]


def test_a_space_after_each_separator_is_layout_only_if_the_header_has_it(load):
    assert load('id, q\na, "x, y"') == [Case("a", {"q": "x, y"})]
    assert load("id,q,expected\n a ,  indented, kept ") == [Case("a", {"q": "  indented"}, " kept ")]


@pytest.mark.parametrize(("name", "data"), [("a.csv", b"id\ncaf\xe9"), ("a.json", b'[{"id": "caf\xe9"}]')])
def test_windows_1252_is_read_with_a_note(load, caplog, name, data):
    assert load(data, name) == [Case("café")]
    assert "Windows-1252" in caplog.text


@pytest.mark.parametrize("write", [delimited, workbook])
def test_titles_blank_rows_and_empty_columns_are_ignored(load, write):
    header = [" ID", "question ", "Ex pected", "GROUP", "Label"]
    rows = [["Cases; March"], ["Exported by", "Anna"], [], header, ROWS[0], [" "], ROWS[1], [""] * 5]
    assert load(write([["", *row, "", ""] for row in rows])) == CASES


def test_the_fields_of_a_case_are_read_as_a_spreadsheet_spells_them(load):
    rows = [
        ["id", "canary", "suspended", "context", "label"],
        ["a", "VERO", "FALSE", "One text", " Positive"],
        ["b", "no", "waiting for legal", '["one", "two"]'],
        ["c"],
    ]
    assert load(delimited(rows)) == [
        Case("a", canary=True, context=["One text"], label="positive"),
        Case("b", suspended="waiting for legal", context=["one", "two"]),
        Case("c"),
    ]


def test_a_long_cell_is_whole(load):
    text = 'a "line"\n' * 25_000
    assert load(delimited([["id", "q"], ["a", text]]))[0].vars["q"] == text
    assert (
        load(repacked(BOOK, lambda xml: xml.replace(b"prego", text.encode())))[0]
        .vars["question"]
        .endswith(text)
    )


def test_a_workbook_gives_its_values_as_text(load):
    values = [
        7.0,
        0.1 + 0.2,
        True,
        date(2026, 3, 1),
        datetime.fromisoformat("2026-03-01 09:30"),
        "a_x000D_\nb",
        7,
    ]

    def pad(sheet):
        sheet["H2"].number_format = "000"

    (case,) = load(workbook([["id", *"abcdefg"], [7, *values]], pad), "cases.xlsx")
    assert case.id == "7"
    assert list(case.vars.values()) == [
        "7",
        "0.3",
        "TRUE",
        "2026-03-01",
        "2026-03-01 09:30:00",
        "a\nb",
        "007",
    ]


def test_a_merged_cell_holds_for_each_of_its_rows(load):
    data = workbook([["id", "group"], ["a", "cards"], ["b"], ["c"]], lambda sheet: sheet.merge_cells("B2:B3"))
    assert [case.group for case in load(data)] == ["cards", "cards", None]


def test_a_sheet_is_read_whole_though_it_states_a_smaller_range(load):
    assert load(repacked(BOOK, lambda xml: xml.replace(b"A1:E3", b"A1:A1"))) == CASES


def test_a_formula_gives_its_stored_result(load):
    data = workbook([["id", "expected"], ["a", "=1+1"]])
    with pytest.raises(Refusal, match="B2 has not been calculated"):
        load(data)
    assert load(repacked(data, lambda xml: xml.replace(b"<v />", b"<v>2</v>")))[0].expected == "2"


def test_a_zero_is_a_result_only_in_a_workbook_that_was_calculated(load):
    data = repacked(workbook([["id", "q"], ["a", "=1-1"]]), lambda xml: xml.replace(b"<v />", b"<v>0</v>"))
    with pytest.raises(Refusal, match="B2 has not been calculated"):
        load(data)
    saved = repacked(data, lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""), "workbook.xml")
    assert load(saved)[0].vars == {"q": "0"}


@pytest.mark.parametrize("shared", [False, True])
def test_escaped_characters_are_decoded_once(load, shared):
    text = "a_x000B_b _x005F_x000B_ _xD83D__xDE42_"
    data = workbook([["id", "q"], ["a", text]])
    if shared:  # as a spreadsheet keeps its texts
        cell = f't="inlineStr"><is><t>{text}</t></is>'.encode()
        data = repacked(data, lambda xml: xml.replace(cell, b't="s"><v>0</v>'))
        part = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>'.encode()
        packed = io.BytesIO(repacked(data, lambda xml: xml.replace(b"</Types>", part), "Types].xml"))
        with zipfile.ZipFile(packed, "a") as archive:
            assert b't="s"' in archive.read("xl/worksheets/sheet1.xml")
            archive.writestr("xl/texts.xml", f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{text}</t></si></sst>')
        data = packed.getvalue()
    assert load(data)[0].vars == {"q": "a\vb _x000B_ 🙂"}


def test_the_cases_are_on_the_one_visible_sheet_with_an_id(load):
    def more_sheets(state):
        def change(sheet):
            sheet.parent.create_sheet("Read me", 0).append(["Fill in one row for each case"])
            sheet.parent.copy_worksheet(sheet).sheet_state = state

        return workbook([HEADER, *ROWS], change)

    assert load(more_sheets("hidden")) == CASES
    with pytest.raises(Refusal, match=r"Several sheets.*Sheet Copy"):
        load(more_sheets("visible"))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", 'id,q\na,"x\ny"\nb,Costo, prego', "line 4: Cell 3 has a value"),
        ("a.csv", "id,q\na,x\n\na ,y", "line 4: The id 'a' is on line 2 too"),
        ("a.csv", "Title\nid,Expected,expected\n", "line 2: The column 'expected' is there twice"),
        ("a.csv", 'id,q\na,"never closed\nb,x', "line 2: A quotation mark"),
        ("a.csv", "```csv\nid,expected\na,x\n```", "line 4: This table was pasted"),
        ("a.csv", "id,q\na,x\n,y", "line 3: This row has no id"),
        ("a.csv", "q,answer\nx,y\n,z", "line 3: This case has no id, and asks nothing"),
        ("a.csv", "a,b\nx,Costo, prego\ny,z", "line 2: Cell 3 has a value"),
        ("a.csv", "q,n\nx,1\nTotale,1", "line 3: This looks like a row of totals"),
        ("a.csv", "```\nquestion\nx\n```", "line 4: This table was pasted"),
        ("a.json", '[{"vars": {}, "answer": "x"}]', "case #1: 'answer' is not known"),
        ("a.jsonl", '{"cases": [{"q": "x"}]}', "A list of cases.*out of 'cases'"),
        ("a.yaml", "tests:\n- q: x", "A list of cases.*out of 'tests'"),
        ("a.yaml", "- q: x\n- q: y\n  q: z", "line 3: The key q is written twice"),
        ("a.yaml", "- q: x\n- q: a: b", "line 2: This is not valid YAML"),
        ("a.yaml", "- q: x\n- q: {{ name }}", "line 2: A key must be text"),
        ("a.yaml", "- id: a\n\tq: x", "line 2: .*not with tabs"),
        ("a.yaml", "- id:\xa0a\n  q: x", "no-break space"),
        ("a.yaml", "- id: a\n  q:\xa0x\n  r: y", "no-break space"),
        ("a.yaml", "```yaml\n- q: x\n```", "line 1: .*backticks"),
        ("a.yaml", "- &a [*a]", "line 1: No anchor 'a'"),
        ("a.yaml", "- q: " + "[" * 100_000, "[Nn]esting"),
        ("a.yaml", "Some words", "A list of cases"),
        ("a.csv", "id,q\n,x", "line 2: This row has no id"),
        ("a.csv", "id,q\na,x\nq,ID", "line 3: This is a second header"),
        ("a.csv", "id,q,group\na,x,g\nid,group", "line 3: This is a second header"),
        ("a.csv", "id,q\na,x\nb;y", "line 3: This row has one cell"),
        ("a.csv", "id,q\na,\nLast updated on Monday,", "line 3: This row has one cell"),
        ("a.csv", "id,q,n\ntotal,What is due?,3\nTotal,,3", "line 3: This looks like a row of totals"),
        ("a.csv", "id,canary\na,maybe", "line 2: canary cannot be 'maybe'"),
        ("a.csv", "id,label\na,good", "line 2: .*label cannot be 'good'"),
        ("a.csv", b"id\n\x81", "is not text in UTF-8, UTF-16 or Windows-1252"),
        ("a.csv", "\ufeff\r\n", "is empty"),
        ("a.jsonl", '{"id": "a"}\n\n{"id": "a"}', "line 3: The id 'a' is on line 1 too"),
        ("a.jsonl", '{"id": "a"}\n{"id": "b"', "line 2, case #2: This is not valid JSON"),
        ("a.json", '[{"id": "a"}\n {"id": "b"}]', "not valid JSON.*line 2"),
        ("a.json", '[{"id": "a"}] {}', "not valid JSON"),
        ("a.json", '[{"id": "a"}', "not valid JSON"),
        ("a.json", '```json\n[{"id": "a"}]\n```', "(?s:.*)backticks"),
        ("a.json", '// March\n[{"id": "a"}]', "(?s:.*)Remove the comment"),
        ("a.json", '[{"id": "a"},\n]', "(?s:.*)Remove the comma"),
        ("a.jsonl", '{"id": "a", }', "(?s:.*)Remove the comma"),
        ("a.json", '{"cases": []}', "A list of cases"),
        ("a.xlsx", workbook([["id"], ["a"], ["b", "c"]]), "line 3: Cell 2 has a value"),
        ("a.xlsx", workbook([["id", "q"], ["a", "#N/A"]]), "B2 holds the error #N/A"),
        ("a.xlsx", workbook([]), "This table is empty"),
        ("a.xls", b"\xd0\xcf\x11\xe0" * 200, "Save it again as .xlsx"),
    ],
    ids=lambda value: value[:60] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_refused_with_its_file_and_line(load, name, content, said):
    with pytest.raises(Refusal, match=f"{name}.*{said}"):
        load(content, name)


SUITE = """
from digline.core import Equals
from digline.run import Response, Suite, load_cases
import os
suite = Suite("acme", "test", "support", [Equals()], load_cases("cases.csv"), record_responses=True)
target = lambda case: Response(os.environ.get("ANSWER", case.expected))
"""


def test_any_id_works_everywhere_even_in_an_ascii_locale(cli, tmp_path, monkeypatch):
    ids = ["a/b", "x/../y", "CON", "<b>", "q?x=1#y", "🙂", "Łódź 東京"]
    (tmp_path / "suite.py").write_text(SUITE)
    (tmp_path / "cases.csv").write_text(
        delimited([["id", "expected"], *[[id, "yes"] for id in ids]]), "utf-8"
    )
    cli("run")
    cli("promote", "--run", "latest", "--replacing", "none")
    monkeypatch.setenv("ANSWER", "no")
    cli("run")
    env = os.environ | {"LC_ALL": "C"}
    printed = subprocess.run([DIGLINE, "compare"], env=env, capture_output=True)
    assert printed.returncode == 1 and [id for id in ids if id.encode() not in printed.stdout] == []
    assert "&lt;b&gt;" in cli("report", "--locale", "en", expect=1).out
    assert {"a", "b", "y", "CON", "🙂"}.isdisjoint(path.stem for path in tmp_path.rglob("*"))


CELLS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\ufeff")) | st.text(
    ',;\t"\n |id'
)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
@example([("", "\n;;"), ("ID\n", "")], "\t")
def test_whatever_is_written_as_csv_is_read_back(load, pairs, separator):
    rows = [[first, f"c{n}", second] for n, (first, second) in enumerate(pairs)]
    cases = load(delimited([["a", "id", "b"], *rows], separator))
    assert [(case.vars["a"], case.vars["b"]) for case in cases] == pairs


@pytest.mark.parametrize(
    "name", ["cases.json", "cases.jsonl", "CASES.CSV", "cases.xlsx", "sheet.xlsx", "a.yaml"]
)
@given(st.data())
def test_a_damaged_file_gives_cases_or_a_refusal(load, name, data):
    if name == "sheet.xlsx":
        content = repacked(BOOK, lambda xml: data.draw(damaged(xml)))
    else:
        content = data.draw(damaged(BOOK if name == "cases.xlsx" else TEXTS.get(name, YAML).encode()))
    with suppress(Refusal):
        assert all(isinstance(case, Case) for case in load(content, name))


@pytest.mark.parametrize("word", ["N", "-", "n/a", "None", "FALSO", "Active", "0.0"])
def test_a_cell_that_says_no_suspends_nothing(load, word):
    assert load(f"id,suspended\na,{word}", "a.csv")[0].suspended is None


def test_windows_1252_that_is_partly_valid_utf8_by_chance_loads(load):
    assert load("id,q\na,«PERCHÉ»".encode("cp1252"), "a.csv")[0].vars == {"q": "«PERCHÉ»"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_yaml_gives_the_same_cases(load, encoding, line_end):
    assert load(YAML.replace("\n", line_end).encode(encoding), "cases.yml") == CASES


def test_yaml_keeps_scalars_as_text_and_follows_aliases(load):
    text = "- &first {id: 007, q: no, expected: 1.50, canary: no, suspended: false}\n- {<<: *first, id: 8}"
    assert load(text, "a.yaml") == [Case(id, {"q": "no"}, "1.50") for id in ("007", "8")]


def test_aliases_that_expand_without_end_are_refused(load):
    levels = "".join(f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 30))
    with pytest.raises(Refusal, match="What the aliases repeat is over the limit of 64 MB"):
        load(f"- l0: &l0 []\n{levels}", "a.yaml")


FLAT = [
    {"Domanda": "Perché?", "Risposta  attesa": "7"},
    {"Domanda": "E poi, quando?", "Risposta  attesa": "mai"},
]
FLAT_ROWS = [list(FLAT[0]), *(list(each.values()) for each in FLAT)]
TITLES = [["Casi di marzo"], ["Esportati da", "Anna"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", delimited([*TITLES, *FLAT_ROWS], ";").encode("cp1252")),
        ("a.txt", delimited(FLAT_ROWS, "\t").encode("utf-16")),
        ("a.csv", delimited(FLAT_ROWS[:2]) + delimited(FLAT_ROWS[::2])),
        ("a.xlsx", workbook([*TITLES, *FLAT_ROWS])),
        ("a.json", json.dumps(FLAT)),
        ("a.jsonl", "\n".join(map(json.dumps, FLAT))),
        ("a.yaml", yaml.safe_dump(FLAT)),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "bytes",
)
def test_a_file_without_ids_gives_the_same_cases_in_every_format(load, caplog, name, content):
    assert load(content, name) == [
        Case("c-59db2754e529", FLAT[0], "7"),
        Case("c-88c61ec2b813", FLAT[1], "mai"),
    ]
    assert "'Risposta  attesa' was taken as the expected answer" in caplog.text


def test_titles_above_a_header_of_unusual_names_are_skipped_with_a_note(load, caplog):
    cases = load("Translations, March;;\n;;\nlingua;testo;tono\nes;Halo;\nfr;Salut, toi;caldo")
    assert [case.vars["testo"] for case in cases] == ["Halo", "Salut, toi"]
    assert "read from line 3" in caplog.text


def test_a_cell_that_says_id_is_no_header(load):
    assert [case.vars["to"] for case in load("question,to\nHello,fr\nHello,id\nBye,it")] == ["fr", "id", "it"]


def test_one_column_keeps_its_commas(load):
    assert [case.vars for case in load("domanda\nCosto, prego\nCiao")] == [
        {"domanda": "Costo, prego"},
        {"domanda": "Ciao"},
    ]


def test_of_two_answer_columns_neither_is_taken(load, caplog):
    assert load("id,answer,Ground Truth\na,x,y") == [Case("a", {"answer": "x", "Ground Truth": "y"})]
    assert "'answer', 'Ground Truth'" in caplog.text


def test_beside_expected_an_answer_column_is_an_input(load):
    first, second = load("text,target,expected\nHello,fr,Salut\nHello,it,Ciao")
    assert first.id[:14] != second.id[:14] and (first.expected, first.vars["target"]) == ("Salut", "fr")


def test_identical_rows_are_numbered_with_a_note(load, caplog):
    first, second = load("question\nHello\nHello")
    assert second.id == f"{first.id}-2" and "its id was numbered" in caplog.text


def test_a_row_added_below_derived_ids_gets_one_too(load):
    (first,), (second,) = load("question\nOne"), load("question\nTwo")
    assert load(f"id,question\n{first.id},One\n,Two\n,One") == [
        first,
        second,
        replace(first, id=f"{first.id}-2"),
    ]


def test_a_variable_is_found_in_any_case_unless_two_differ_only_so(load):
    (case,) = load("id,Q,Customer Name,n,N\na,x,y,1,2")
    assert (case.vars["q"], case.vars.get("customer_name"), case.vars["N"]) == ("x", "y", "2")
    assert "q" not in load("id,Q,q_\na,x,y")[0].vars


def test_lists_have_an_item_a_line_and_stay_variables(load):
    cells = {
        "Must say": "14 days\n refund ",
        "must_not_say": "",
        "also_accepted": '["a\\nb"]',
        "turns": "Hi\nBye",
    }
    assert load(delimited([["id", *cells], ["a", *cells.values()]])) == [
        Case("a", cells, must_say=["14 days", "refund"], also_accepted=["a\nb"], turns=["Hi", "Bye"])
    ]


def test_a_count_of_turns_is_no_conversation(load):
    assert load("id,turns\na,3") == [Case("a", {"turns": "3"})]


def test_json_is_read_as_data_sets_write_it(load):
    written = {"ID": 7, "q": 1, "ideal": ["a", "b"], "label": "POSITIVE", "context": "c", "suspended": False}
    assert load(json.dumps([written]), "a.json") == [
        Case("7", {"q": 1, "ideal": ["a", "b"]}, "a", ["c"], label="positive", also_accepted=["b"])
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,suspended\na,approved", "1 case is set aside, since suspended holds 'approved'"),
        ("id,must_sayy\na,x", "'must_sayy' was read as a variable. Did you mean must_say?"),
    ],
)
def test_what_may_be_a_slip_gets_a_note(load, caplog, content, said):
    assert len(load(content)) == 1 and said in caplog.text


def test_of_several_sheets_one_is_chosen_by_name(load):
    def another(sheet):
        other = sheet.parent.create_sheet("Carte")
        other.append(["question"])
        other.append(["Blocked?"])

    data = workbook(FLAT_ROWS, another)
    with pytest.raises(Refusal, match=r"could hold the cases: Sheet, Carte.*--sheet"):
        load(data)
    assert [case.vars for case in load(data, sheet="carte")] == [{"question": "Blocked?"}]
    with pytest.raises(Refusal, match=r"no sheet 'Conti'.*Sheet, Carte"):
        load(data, sheet="Conti")
    with pytest.raises(Refusal, match="has no sheets"):
        load("id\na", sheet="Carte")


WORDS = st.text("abcè ?", min_size=1, max_size=6).filter(str.strip)


@given(st.dictionaries(WORDS, st.tuples(WORDS, WORDS), min_size=1, max_size=6), st.randoms())
def test_derived_ids_survive_sorting_and_a_corrected_expectation(load, answers, random):
    answers = {" ".join(question.split()): pair for question, pair in answers.items()}

    def ids(which):
        rows = [[question, pair[which], pair[which]] for question, pair in answers.items()]
        random.shuffle(rows)
        return {
            c.vars["question"]: c.id for c in load(delimited([["question", "answer", "must_say"], *rows]))
        }

    assert ids(0) == ids(1) and len(set(ids(0).values())) == len(answers)


@pytest.mark.parametrize("field", ["must_say", "must_not_say", "also_accepted", "turns", "context"])
def test_a_null_in_yaml_is_no_phrase(tmp_path, field):
    (file := tmp_path / "cases.yaml").write_text(
        f"- id: a\n  vars: {{q: Why}}\n  expected: So\n  {field}: null\n"
    )
    assert not getattr(load_cases(file)[0], field)
