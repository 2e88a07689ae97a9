from dataclasses import replace

from msgspec import structs

from tests.support.marked import marked_run
from tests.support.site import case_token


def test_a_fall_above_the_pass_mark_is_marked_in_the_cases_history(site):
    site.add(marked_run((0.7, 0.6), on=3))
    page = site.person("house").get(f"{site.suite}/cases/{case_token(site)}").text
    assert page.count("passed, but scores lower than the baseline") == 1


def test_opening_a_run_from_a_later_page_of_the_history_keeps_the_place(site):
    for on in range(3, 30):
        site.add(marked_run(on=on))
    page = site.person("house").get(f"{site.suite}/cases/{case_token(site)}?history=2").text
    assert f"?run={site.first}&amp;history=2" in page


def test_a_question_that_changed_is_shown_twice(site):
    case, *others = (run := marked_run(on=3)).results
    asked = [structs.replace(each, input="A new question") for each in case.responses]
    site.add(replace(run, results=[replace(case, responses=asked), *others]))
    page = site.person("owner").get(f"{site.suite}/cases/{case_token(site)}").text
    assert "A new question" in page and "Question in the baseline" in page and "Zanzibar-question" in page


def test_a_checks_result_is_a_sentence_with_short_numbers(site):
    site.add(marked_run((0.4996, 0.4996), on=3))
    reader, case = site.person("reader"), f"{site.suite}/cases/{case_token(site)}"
    assert "punteggio, 0,9, " in reader.get(case, params={"run": site.first}).text
    assert "punteggio, 0,4996, " in reader.get(case).text
