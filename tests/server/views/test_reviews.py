import pytest

from digline.store.cases.reviews import agreement
from digline.store.runs.documents import RUNS

WORSE = {"Where is my card?": "It was mailed", "Perché è così caro?": "Because"}


@pytest.fixture
def worse(kept):
    kept.approve_first()
    return kept.run(WORSE)


def review(kept, key, case_id, finding, **fields):
    return kept.person("editor").submit(f"{kept.page_of(case_id)}?run={key}", finding=finding, **fields)


def test_the_queue_has_the_worse_first_and_a_review_changes_no_verdict(cli, kept, worse):
    editor, seen, stored = kept.person("editor"), [], RUNS.file(kept.stored, worse).read_bytes()
    page = editor.get(f"{kept.suite}/runs/latest/review").headers["location"]
    for finding in ("right", "wrong", "right"):
        seen.append(page.partition("?")[0])
        page = editor.submit(page, finding=finding).headers["location"]
    assert seen == [kept.page_of(id) for id in ("anna", "bruno", "ottavia-17")]
    assert "Every answer in its queue has been reviewed" in editor.get(page).text
    for path in ("", "/promote"):
        assert (
            "1 of the 2 worse answers was reviewed as right"
            in kept.person("owner").get(f"{kept.suite}/runs/latest{path}").text
        )
    cli("compare", expect=1)
    assert RUNS.file(kept.stored, worse).read_bytes() == stored


def test_agreement_counts_an_answer_once_as_it_was_last_reviewed(cli, kept, worse):
    again = kept.run(WORSE)
    for key, case_id, finding in [
        (worse, "anna", "wrong"),
        (again, "anna", "right"),
        (worse, "bruno", "wrong"),
        (worse, "ottavia-17", "right"),
    ]:
        review(kept, key, case_id, finding)
    assert sorted(agreement(kept.stored)) == [("not_contains", 2, 1, 0, 1), ("says", 2, 1, 1, 0)]
    shown = kept.person("house").get(f"{kept.suite}/reviews").text
    assert (
        shown.count("Agrees on 2 of 3 answers.") == 2
        and "Too few to tell" in shown
        and "not_contains" not in shown
    )
    cli("delete", "--run", worse)
    assert sorted(agreement(kept.stored)) == [("not_contains", 1, 0, 0, 0), ("says", 1, 0, 1, 0)]


def test_an_accepted_answer_is_a_version_and_wrong_takes_it_back(kept, worse):
    for _ in range(2):
        review(kept, worse, "anna", "accept")
    assert (kept.version(), *kept.cases()["anna"].also_accepted) == (2, "It was mailed")
    review(kept, worse, "anna", "wrong")
    assert (kept.version(), kept.cases()) == (3, kept.cases(1))


def test_an_answer_to_an_earlier_question_is_not_accepted(kept, worse):
    kept.imports("id,question\nanna,Where is my PIN?")
    told = review(kept, worse, "anna", "accept", remark="Fine by me")
    assert told.status_code == 409 and "Fine by me" in told.text and agreement(kept.stored) == []


def test_the_same_answer_in_a_later_run_is_not_asked_about_again(kept, worse):
    review(kept, worse, "anna", "right", remark="Fine by me")
    review(kept, worse, "bruno", "right")
    kept.run(WORSE | {"Perché è così caro?": "Otherwise"})
    reader = kept.person("reader")
    assert "1 of the 2 worse answers was reviewed as right" in reader.get(f"{kept.suite}/runs/latest").text
    assert "Fine by me" in reader.get(kept.page_of("anna")).text


def test_a_cases_page_names_the_phrases_that_its_answer_lacks_or_must_not_say(kept):
    kept.imports('id,must_say,must_not_say\nanna,"card\nMonday","LOST\nstolen"')
    kept.run({"Where is my card?": "Your card is lost."})
    page = kept.person("reader").get(kept.page_of("anna")).text
    assert "not say:</strong> <bdi>Monday<" in page and "must not:</strong> <bdi>LOST<" in page
