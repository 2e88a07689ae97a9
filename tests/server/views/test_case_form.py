from dataclasses import replace

from digline.host.cases.drafts import variable_field

QUESTION = variable_field("question")


def test_a_case_is_added_once_and_keeps_its_id_through_edits(kept):
    editor, form = kept.person("editor"), f"{kept.suite}/new-case"
    typed = {QUESTION: "Is it open?", "must_say": "nine\r\n\r\n five ", "also_accepted": ["Yes", ""]}
    page = editor.submit(form, **typed).headers["location"]
    assert editor.submit(form, **typed, reason="again").headers["location"] == page and kept.version() == 2
    assert "already asks this" in editor.submit(form, **typed, expected="other").text
    assert "asks nothing" in editor.submit(form, expected="yes").text
    added = [*kept.cases().values()][-1]
    assert (list(added.must_say), list(added.also_accepted)) == (["nine", "five"], ["Yes"])
    editor.submit(page, **{QUESTION: "Is it shut?"})
    assert kept.cases()[added.id].vars == {"question": "Is it shut?"}


def test_a_case_is_set_aside_for_a_reason_brought_back_and_removed(kept):
    editor, page = kept.person("editor"), kept.page_of("anna") + "/edit"
    refused = editor.submit(page, act="set_aside", expected="half typed")
    assert refused.status_code == 400 and "half typed" in refused.text
    editor.submit(page, act="set_aside", reason="No cards this week")
    assert kept.cases()["anna"].suspended == "No cards this week"
    for act, present in (("bring_back", True), ("remove", False), ("save", True)):
        editor.submit(page, act=act)
        assert kept.cases().get("anna") == (kept.cases(1)["anna"] if present else None)


def test_of_two_editors_of_one_case_neither_loses_their_text(kept):
    first, second, page = kept.person("editor"), kept.person("owner"), kept.page_of("anna") + "/edit"
    opened = second.hidden_fields(page) | {"expected": "in the post", "must_say": "the second's"}
    first.submit(page, expected="the first's")
    told = second.post(page, data=opened)
    assert told.status_code == 409 and "editor changed this case" in told.text
    assert all(f"the {whose}&#39;s</textarea>" in told.text for whose in ("first", "second"))
    assert kept.version() == 2 and 'name="seen" value="2"' in told.text
    second.post(page, data=opened | {"seen": 2, "expected": "the first's"})
    assert (kept.cases()["anna"].expected, *kept.cases()["anna"].must_say) == ("the first's", "the second's")


def test_an_edit_of_another_case_is_no_conflict(kept):
    editor, page = kept.person("editor"), kept.page_of("anna") + "/edit"
    opened = editor.hidden_fields(page)
    editor.submit(kept.page_of("bruno") + "/edit", expected="free")
    assert editor.post(page, data=opened | {"expected": "soon"}).status_code == 303


def test_what_a_form_cannot_say_survives_an_edit(kept):
    kept.imports(
        '[{"id": "n", "vars": {"n": 7, "text": "a\\rb "}, "expected": {"a": 1}, "metadata": {"k": 1}}]',
        name="c.json",
    )
    sent = {variable_field("n"): "7", variable_field("text"): "a\r\nb ", "must_say": "x"}
    kept.person("editor").submit(kept.page_of("n") + "/edit", **sent)
    assert (
        kept.cases()["n"] == replace(kept.cases(2)["n"], must_say=kept.cases()["n"].must_say)
        and kept.version() == 3
    )


def test_a_version_is_restored_as_a_new_one_unless_the_cases_changed_meanwhile(kept):
    editor, page = kept.person("editor"), f"{kept.suite}/case-versions/1?act=restore"
    kept.imports("id,question\nzeno,Hi", "--replace")
    opened = editor.hidden_fields(page)
    kept.imports("id,question\nzoe,Ho")
    told = editor.post(page, data=opened | {"reason": "A slip"})
    assert told.status_code == 409 and 'value="A slip"' in told.text
    editor.submit(page)
    assert (kept.version(), kept.cases(), [*kept.cases(3)]) == (4, kept.cases(1), ["zeno", "zoe"])


def test_the_form_says_when_the_expected_answer_is_no_longer_looked_for(kept):
    editor, page = kept.person("editor"), kept.page_of("anna") + "/edit"
    for must_say, warned in (("", True), ("post", False)):
        editor.submit(page, must_not_say="lost", must_say=must_say)
        assert ("passes any answer that avoids" in editor.get(page).text) == warned
