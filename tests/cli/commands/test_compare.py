import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from digline.cli import gate_output
from tests.support.builders import DIGLINE, snapshot

READERS = [["compare"], ["explain"], ["report", "--locale", "it"]]


@pytest.mark.parametrize(
    ("answers", "code", "first_line"),
    [
        ("yes yes yes", 0, "Not worse. No case got worse."),
        ("yes no no", 1, "Worse. 2 of 3 cases got worse."),
        ("yes raise yes", 2, "Could not be judged. 1 of 3 cases could not be judged."),
    ],
)
def test_every_reading_exits_with_the_verdict_which_comes_first(
    cli, measure, approved, answers, code, first_line
):
    measure(answers)
    compared, explained, _ = (cli(*command, expect=code).out for command in READERS)
    assert compared.splitlines()[0] == explained.splitlines()[0] == first_line
    assert json.loads(cli("compare", "--json", expect=code).out)["exit_code"] == code


@pytest.mark.parametrize(("answers", "code"), [("no no no", 0), ("yes raise yes", 2)])
def test_without_a_baseline_nothing_is_worse_and_compare_refuses(cli, measure, answers, code):
    measure(answers)
    assert json.loads(cli("explain", "--json", expect=code).out)["scope"] == "run"
    assert "<h1>" in cli("report", "--locale", "en", expect=code).out
    assert "digline promote" in cli("compare", expect=64).err


def test_a_loosened_rule_is_on_every_surface_and_moves_no_exit_code(cli, measure, approved, monkeypatch):
    monkeypatch.setenv("THRESHOLD", "0.5")
    key = measure()
    row = "contains: the pass mark went from 1.000000 to 0.500000 (loosened)"
    assert cli("compare").out.startswith("Not worse, but the rules were loosened.")
    assert row in cli("compare").out and row in cli("explain").out
    assert "la soglia passa da 1.000000 a 0.500000" in cli("report", "--locale", "it").out
    assert json.loads(cli("compare", "--json", "full").out)["suite_deltas"][0]["direction"] == "loosened"
    assert json.loads(cli("compare", "--json").out)["config_changed"] is True
    assert row in cli("diff", approved, key, expect=64).err


def test_output_holds_no_reason_no_answer_and_no_control_character(cli, measure, approved):
    measure("raise no yes")
    for command in (["compare"], ["compare", "--json", "full"], ["explain"], ["explain", "--json"]):
        out = cli(*command, expect=1).out
        assert "bruno\\" in out and "\x1b" not in out
        assert "private detail" not in out and "the answer" not in out


def test_a_redacted_report_drops_reasons_and_says_that_it_keeps_ids(cli, measure, approved):
    measure("raise yes yes")
    assert "private detail" in cli("report", "--locale", "en", expect=2).out
    redacted = cli("report", "--locale", "en", "--redacted", expect=2)
    assert "private detail" not in redacted.out and "cards" not in redacted.out.partition("</style>")[2]
    assert "anna" in redacted.out and "still names its cases" in redacted.err


def test_colour_is_for_a_terminal_only(approved):
    def on_a_terminal(**env):
        ours, theirs = pty.openpty()
        subprocess.run([DIGLINE, "compare"], stdout=theirs, env=os.environ | env, check=True)
        os.close(theirs)
        with os.fdopen(ours, "rb") as terminal, suppress(OSError):
            return terminal.readline()

    assert on_a_terminal().startswith(b"\x1b[32m")
    assert on_a_terminal(NO_COLOR="1").startswith(b"Not worse")
    assert subprocess.run([DIGLINE, "compare"], capture_output=True).stdout.startswith(b"Not worse")


def test_diff_has_no_verdict(cli, measure, approved):
    key = measure("no yes yes")
    assert "anna, contains: A 1.000000, B 0.000000." in cli("diff", approved, key).out
    counts = json.loads(cli("diff", key, approved, "--json", "counts").out)["counts"]
    assert (counts["differing"], counts["favours_right"], counts["total"]) == (1, 1, 3)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["compare", "--tenant", "other"], "only verifies"),
        (["compare", "--env", "production"], "only verifies"),
        (["compare", "--name", "support", "--env", "production"], "only verifies"),
        (["compare", "--name", "other"], "--tenant acme --name support"),
        (["compare", "--run", "1999"], "digline list"),
        (["compare", "--run", "1999", "--locale", "it"], "non esiste"),
        (["compare", "--suite", "absent.py"], "no file absent.py"),
        (["compare", "--no-such-flag"], "No such option"),
        (["no-such-command"], "No such command"),
        (["compare", "--suite", "x" * 300 + ".py"], "too long"),
        (["report"], "--locale"),
        (["report", "--locale", "en", "--out", "absent/report.html"], "cannot be written"),
        (["project", "--out", ".digline/acme/baselines/support.json"], "inside a store"),
        (["promote", "--run", "latest"], "--replacing"),
        (["run", "--meta", "novalue"], "KEY=VALUE"),
        (["run", "--resume"], "no such interrupted run"),
        (["delete", "--run", "latest"], "cannot be undone"),
        (["init"], "exists already"),
        (["serve"], "digline user add"),
        (["demo", "--store", ".", "--port", "0"], "empty folder"),
    ],
)
def test_a_refusal_exits_64_says_what_to_do_and_changes_nothing(cli, approved, tmp_path, command, said):
    before = snapshot(tmp_path)
    assert said in cli(*command, expect=64).err
    assert snapshot(tmp_path) == before


def test_a_bug_is_never_a_verdict(cli, approved, monkeypatch):
    monkeypatch.setattr(gate_output, "conclude", lambda *arguments: 1 / 0)
    assert "not a verdict" in cli("compare", expect=70).err


def test_the_store_can_be_elsewhere_and_is_read_without_the_suite(cli, measure, tmp_path, monkeypatch):
    monkeypatch.setenv("DIGLINE_STORE", str(tmp_path / "vault"))
    key = measure()
    (tmp_path / "suite.py").unlink()
    cli("promote", "--run", key[:22], "--replacing", "none")
    assert cli("list").out.startswith(f"* {key}  Baseline  [test · ")
    assert not (tmp_path / ".digline").exists()


def test_a_projection_has_no_name_and_closes_the_baselines_to_git(cli, approved, tmp_path):
    for arguments in (["init", "-q"], ["add", ".digline"]):
        subprocess.run(["git", *arguments], check=True)
    said = cli("project", "--run", "baseline", "--out", "out.json").err
    written = (tmp_path / "out.json").read_text()
    assert "git rm -r --cached" in said and "It still holds" in said
    assert (tmp_path / ".digline/acme/baselines/.gitignore").read_text() == "*\n"
    assert [name for name in ('"anna"', '"contains"', '"m-1"', "the answer") if name in written] == []
    assert cli("project").out == written and "promoted_at" not in cli("project", "--run", "latest").out
