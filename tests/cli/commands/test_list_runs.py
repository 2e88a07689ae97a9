import json

from tests.support import editable as edits


def test_runs_are_found_by_what_is_shown_of_them(cli, editable, monkeypatch):
    monkeypatch.setenv("LOGNAME", "nightly")
    worse = editable.run(edits.WORSE, flags=("--label", "Più breve"))
    monkeypatch.setenv("LOGNAME", "anna")
    elsewhere = editable.run(edits.ELSEWHERE)
    assert "[Più breve · test · nightly, with digline run]" in cli("list").out

    def found(*flags):
        return [run["key"] for run in json.loads(cli("list", "--json", *flags).out)["runs"]]

    assert (
        found("--label", "PIU") == found("--started-by", "nightly") == found("--verdict", "worse") == [worse]
    )
    assert found("--environment", "staging") == found("--verdict", "caution") == [elsewhere]
    assert found("--verdict", "baseline") == [editable.first]
    assert found("--label", "breve", "--environment", "staging") == found("--commit", "abc") == []
    assert "No run matches." in cli("list", "--label", "absent").err
