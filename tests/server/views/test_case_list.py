import re

from openpyxl import load_workbook

from digline.cases.case_files import load_cases


def listed(page):
    return [id for id in ("anna", "bruno", "ottavia-17") if f"<bdi>{id}</bdi>" in page.text]


def test_the_list_has_each_newest_result_and_says_when_the_cases_have_changed_since(kept):
    reader, page = kept.person("reader"), f"{kept.suite}/cases"
    assert "have not been run yet" in reader.get(page).text
    kept.run({"Where is my card?": "No idea"})
    assert listed(reader.get(page, params={"result": "fail"})) == ["anna"]
    assert "since the last run" not in reader.get(page).text
    kept.imports("id,expected\nbruno,free")
    assert "since the last run" in (text := reader.get(page).text) and text.count("Edited since") == 1


def test_a_search_puts_no_word_in_the_address(kept):
    reader = kept.person("reader")
    address = reader.submit(f"{kept.suite}/cases", words="quaglia").headers["location"]
    assert "quaglia" not in address and listed(reader.get(address)) == ["ottavia-17"]


def test_the_house_sees_two_numbers_whatever_it_asks(kept):
    house, page = kept.person("house"), f"{kept.suite}/cases"
    asked = [house.submit(page, words=text).headers["location"] for text in ("quaglia", "nobody")]
    first, second = (re.search("<h1.*</main>", house.get(each).text, re.S)[0] for each in asked)
    assert first == second and "3 cases, version 1" in first


def test_the_workbook_to_start_from_has_the_suites_own_columns(kept, tmp_path):
    (path := tmp_path / "blank.xlsx").write_bytes(
        kept.person("editor").get(f"{kept.suite}/blank.xlsx").content
    )
    book = load_workbook(path)
    header = [cell.value for cell in book.worksheets[0][1]]
    book.worksheets[0].cell(2, header.index("question") + 1, "Why?")
    book.save(path)
    assert {"expected", "must_say"} <= set(header) and load_cases(path)[0].vars["question"] == "Why?"
