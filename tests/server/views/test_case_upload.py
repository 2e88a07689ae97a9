import pytest

from tests.support.builders import snapshot

TABLE = "Domanda;Giusta;Note\nDov'è la Quaglia?;Qui;x\n".encode("cp1252")


@pytest.fixture
def waiting(kept):
    editor = kept.person("editor")
    return editor, editor.upload(f"{kept.suite}/case-upload", TABLE).headers["location"]


def test_only_what_the_preview_showed_is_imported_and_only_once(kept, waiting):
    editor, preview = waiting
    assert "Dov&#39;è la Quaglia?" in editor.get(preview).text
    chosen = {"role": ["input:question", "expected", "ignored"], "guessed": ["variable"] * 3, "act": "import"}
    assert "again=1" in editor.submit(preview, **chosen).headers["location"] and kept.version() == 1
    confirmed = editor.hidden_fields(preview) | chosen
    for reason in ("first", "second"):
        assert "imported=2" in editor.post(preview, data=confirmed | {"reason": reason}).headers["location"]
    added = [*kept.cases().values()][-1]
    assert (kept.version(), added.vars, added.expected) == (2, {"question": "Dov'è la Quaglia?"}, "Qui")


def test_a_preview_that_is_out_of_date_is_shown_again(kept, waiting):
    editor, preview = waiting
    opened = editor.hidden_fields(preview)
    kept.imports("id,question\nzeno,Hi")
    told = editor.post(preview, data=opened | {"act": "import", "reason": "Mine"})
    assert (told.status_code, kept.version()) == (409, 2) and 'value="Mine"' in told.text


def test_an_old_download_gives_its_own_edits_and_takes_back_only_what_is_ticked(kept):
    header = "id,question,answer,must_say\n"
    kept.imports(f"{header}fee,What fee?,1 euro,\nlimit,What limit?,500,")
    kept.imports(f"{header}fee,What fee?,2 euros,fee\nlimit,What limit?,900,")
    editor, old = kept.person("editor"), f"{header}fee,What is the fee?,1 euro,\nlimit,What limit?,500,"
    preview = editor.upload(f"{kept.suite}/case-upload", old.encode()).headers["location"]
    page = editor.get(preview).text
    assert page.count('name="take_back"') == page.count("That would replace a change:") == 2
    for act in ("update", "import"):
        editor.submit(preview, take_back="limit", act=act, reason="A clearer question, and the old limit")
    fee, limit = kept.cases()["fee"], kept.cases()["limit"]
    assert (fee.vars["question"], fee.expected, list(fee.must_say)) == (
        "What is the fee?",
        "2 euros",
        ["fee"],
    )
    assert limit.expected == "500"


@pytest.mark.parametrize("saved", ["1 euro ", "1\xa0euro"])
@pytest.mark.parametrize("column", ["answer", "must_say", "topic"])
def test_an_earlier_value_is_known_although_saving_changed_it_unseen(kept, column, saved):
    header = f"id,question,{column}\n"
    kept.imports(f"{header}fee,What fee?,1 euro")
    kept.imports(f"{header}fee,What fee?,2 euros")
    editor, before = kept.person("editor"), kept.cases()["fee"]
    preview = editor.upload(f"{kept.suite}/case-upload", f"{header}fee,What fee?,{saved}".encode())
    assert 'name="take_back"' in editor.get(preview.headers["location"]).text
    editor.submit(preview.headers["location"], act="import")
    assert kept.cases()["fee"] == before


def test_an_upload_is_on_no_disk_is_one_persons_and_ends_with_an_erasure(cli, kept, waiting):
    editor, preview = waiting
    editor.get(preview)
    assert not any(b"la Quaglia" in path.read_bytes() for path in kept.root.rglob("*") if path.is_file())
    assert "no longer kept" in kept.person("owner").get(preview).text
    cli("erase", "--case", "ottavia-17", "--yes")
    assert "no longer kept" in editor.get(preview).text


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "is empty"),
        (b"id,q\na,1\na,2", "a.csv", "line 3"),
        (b"PK\3\4...", "a.xlsx", "a.xlsx"),
        (b"[{", "a.json", "line 1"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_and_cannot_be_imported(kept, content, name, cause):
    editor, before = kept.person("editor"), snapshot(kept.root)
    reply = editor.upload(f"{kept.suite}/case-upload", content, name)
    if preview := reply.headers.get("location"):
        editor.submit(preview, act="import", seen=1)
        reply = editor.get(preview)
    assert cause in reply.text and "Import the cases" not in reply.text and snapshot(kept.root) == before


def test_a_file_past_the_limit_is_refused(kept, monkeypatch):
    monkeypatch.setenv("DIGLINE_MAX_CASES_UPLOAD_MB", "1")
    reply = kept.person("editor").upload(f"{kept.suite}/case-upload", b"q\n" + b"a\n" * 2**20)
    assert reply.status_code == 413 and "1 MB" in reply.text


def test_columns_are_taken_as_last_time_so_a_file_imported_again_changes_nothing(kept, waiting):
    editor, preview = waiting
    chosen = {"role": ["variable", "expected", "ignored"], "guessed": ["variable"] * 3}
    editor.submit(preview, **chosen)
    editor.submit(preview, **chosen, act="import")
    again = editor.upload(f"{kept.suite}/case-upload", TABLE).headers["location"]
    assert "This file would change nothing" in editor.get(again).text
    done = kept.imports(TABLE.decode("cp1252"))
    assert "0 new, 0 changed, 1 the same" in done.out and "'Giusta' was taken as: Expected answer" in done.err
