"""An export, imported again, changes nothing."""

import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.cases.case_files import cases_of, open_records
from digline.cases.export import ENDINGS, blank_workbook, write_case_file
from digline.cases.stored_form import case_to_json
from digline.cases.updates import edited, updated
from digline.core.cases import Calibration, Case
from digline.core.outputs import Message
from digline.core.refusals import Refusal

ANY = st.text(st.characters(exclude_categories=["Cs"]), max_size=8) | st.text(
    "=+'\";,\n\r []_x000B-@7", max_size=8
)
TEXTS = ANY.filter(bool)
VALUES = ANY | st.none() | st.integers() | st.booleans() | st.lists(ANY, max_size=2)
NAMES = st.sampled_from(["q", "Q", "answer", "ideal", "must_say", "Turns", "id", "context", "=x", " a", "é"])
ANSWERS = (
    TEXTS | st.fixed_dictionaries({"intent": ANY}) | st.builds(lambda said: [Message("user", said)], ANY)
)
LISTS = st.lists(TEXTS, max_size=2)
CASES = st.builds(
    Case,
    id=st.sampled_from(["a", "007", "id", "total", "=1", "Last updated on Monday", "```", "é"]),
    vars=st.dictionaries(NAMES, VALUES, max_size=3),
    expected=st.none() | ANSWERS,
    context=st.lists(ANY, max_size=2),
    metadata=st.dictionaries(ANY, VALUES, max_size=1),
    suspended=st.sampled_from([None, "waiting for legal", " a\r\nb "]),
    label=st.sampled_from([None, "positive"]),
    group=st.none() | TEXTS,
    must_say=LISTS,
    must_not_say=LISTS,
    also_accepted=st.lists(ANSWERS, max_size=2),
    turns=LISTS,
) | st.just(Case("fixed", calibration=Calibration("No.", "llm_rubric", 0.1, 0.3)))


def read_case_file(data, name):
    return cases_of(open_records(data, name, None), name, {})


def reimported(cases, ending):
    return read_case_file(write_case_file(cases, ending), f"cases{ending}")


@pytest.mark.parametrize("ending", ENDINGS)
@given(st.lists(CASES, min_size=1, max_size=3, unique_by=lambda case: case.id))
def test_an_export_imported_again_changes_nothing(ending, cases):
    file = reimported(cases, ending)
    again = [updated(stored, incoming, file) for stored, incoming in zip(cases, file.cases, strict=True)]
    assert [case.id for case in file.cases] == [case.id for case in cases]
    assert list(map(case_to_json, again)) == list(map(case_to_json, cases))


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_export_gives_another_store_the_same_texts(ending):
    case = Case(
        "-1", {"q": "=1+1;@a\n- b", "answer": "'=x"}, "'=x", ["a", "b"], must_say=["+39"], turns=["a\nb"]
    )
    (read,) = reimported([case], ending).cases
    assert case_to_json(read) | {"vars": {name: read.vars[name] for name in case.vars}} == case_to_json(case)


def test_no_cell_of_an_export_is_a_formula():
    cases = [Case("a", {"q": "=1+1", "r": "a;@b"})]
    assert '"a","\'=1+1","a;\'@b"' in write_case_file(cases, ".csv").decode()
    cell = openpyxl.load_workbook(io.BytesIO(write_case_file(cases, ".xlsx"))).active["B2"]
    assert (cell.value, cell.data_type, cell.number_format) == ("=1+1", "s", "@")


@pytest.mark.parametrize("case", [Case("a", {"q": "x" * 40_000}), Case(" a"), Case("a", {"q": "\ud800"})])
def test_what_a_cell_cannot_hold_is_refused_and_not_cut(case):
    with pytest.raises(Refusal, match="Export the cases as JSON"):
        write_case_file([case], ".xlsx")
    assert reimported([case], ".json").cases == [case]


def test_a_file_changes_only_what_it_has_a_column_for():
    stored = Case("a", {"q": "old", "n": 7}, {"intent": "x"}, metadata={"k": 1}, also_accepted=["fine"])
    file = read_case_file(b'id;q;n;expected\na;new;8;{"intent": "y"}', "a.csv")
    assert updated(stored, file.cases[0], file) == Case(
        "a", {"q": "new", "n": 8}, {"intent": "y"}, metadata={"k": 1}, also_accepted=["fine"]
    )


def test_the_column_that_a_field_was_read_from_follows_an_edit():
    (case,) = read_case_file(b"id,answer,must_say,target2\na,x,x,x", "a.csv").cases
    assert edited(case, expected="y", must_say=["p", "q"]).vars == {
        "answer": "y",
        "must_say": "p\nq",
        "target2": "x",
    }


def test_a_blank_workbook_that_was_filled_in_is_read():
    book = openpyxl.load_workbook(io.BytesIO(blank_workbook(["domanda"])))
    book.active.append(["Quando?", "Domani", "domani"])
    book.save(data := io.BytesIO())
    (case,) = read_case_file(data.getvalue(), "a.xlsx").cases
    assert (case.vars["domanda"], case.expected, case.must_say) == ("Quando?", "Domani", ["domani"])
