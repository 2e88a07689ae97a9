import json
import os
import subprocess

import pytest

from digline.core import run_from_json
from tests.support.builders import DIGLINE


def stored(folder, key):
    return run_from_json((folder / f".digline/acme/runs/support/{key}.json").read_bytes())


def test_init_writes_a_suite_that_runs_at_once(cli):
    cli("init")
    assert "2 passing, 0 failing" in cli("run").err


def test_standard_output_is_the_key_alone(cli, measure, tmp_path):
    done = cli("run", "--meta", "ticket=T=1")
    assert stored(tmp_path, done.out.strip()).metadata == {"ticket": "T=1"}
    assert done.err.startswith("This run makes 3 calls to the target.\nchatter")
    assert json.loads(cli("run", "--json").out)["usage"]["target"]["spent_usd"] == 1.5


def test_run_exits_2_only_when_nothing_was_judged(measure):
    assert measure("raise raise no") and measure("raise raise raise", expect=2)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def broken(:", "suite.py:1: SyntaxError"),
        ("\nimport not_installed", "suite.py:2: ModuleNotFoundError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("from digline.run import Case\nCase('')", "suite.py:2: Case.id cannot be ''."),
        ("suite = 3", "defines no Suite named suite"),
        (
            "from digline.core import *; from digline.run import *\n"
            "suite = Suite('t', 'e', 'n', [Equals()], [Case('a')])",
            "defines no target",
        ),
    ],
)
def test_a_broken_suite_is_refused_and_no_run_is_written(cli, tmp_path, source, said):
    (tmp_path / "suite.py").write_text(source)
    error = cli("run", expect=64).err
    assert said in error and "Traceback" not in error
    assert {path.parts[-3] for path in tmp_path.glob(".digline/*/*/*/*.json*")} <= {"refused-runs"}


def test_another_target_can_be_named(cli, measure, tmp_path):
    (tmp_path / "bot.py").write_text(
        "from digline.run import Response\ndef answer(case): return Response('no')"
    )
    assert not stored(tmp_path, measure("yes yes yes", "--target", "bot.py:answer")).results[0].passes


def test_the_commit_is_recorded_and_the_store_does_not_make_it_dirty(cli, measure, tmp_path):
    (tmp_path / ".gitignore").write_text("calls.log\n")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *arguments], check=True)
    cli("promote", "--run", measure(), "--replacing", "none")
    commit = stored(tmp_path, measure()).git_commit
    (tmp_path / "app.py").touch()
    assert len(commit) == 40 and stored(tmp_path, measure()).git_commit == f"{commit}-dirty"


def killed(answers):
    assert (
        subprocess.run(
            [DIGLINE, "run"], env=os.environ | {"ANSWERS": answers}, capture_output=True
        ).returncode
        == -9
    )


@pytest.mark.parametrize(("flags", "calls"), [([], "bc"), (["--keep-errors"], "c")])
def test_a_killed_run_stops_the_gate_and_resumes_where_it_was(cli, measure, approved, tmp_path, flags, calls):
    killed("yes raise die")
    assert "digline run --resume" in cli("compare", expect=64).err
    assert "Interrupted" in cli("list").out
    (journal,) = tmp_path.glob(".digline/acme/journal/support/*")
    journal.write_bytes(journal.read_bytes() + b'{"case": {"cut sh')
    (tmp_path / "calls.log").unlink()
    resumed = stored(tmp_path, measure("yes yes yes", "--resume", *flags))
    assert (tmp_path / "calls.log").read_text() == calls
    assert (resumed.key, len(resumed.resumed_at), journal.exists()) == (journal.stem, 1, False)
    assert (resumed.results == stored(tmp_path, approved).results) is not bool(flags)


def test_a_run_is_not_resumed_under_other_rules_and_can_be_dropped(cli, approved, tmp_path, monkeypatch):
    killed("yes die yes")
    (tmp_path / "bot.py").write_text("def target(case): ...")
    assert "the target" in cli("run", "--resume", "--target", "bot.py", expect=64).err
    assert "no such interrupted" in cli("run", "--resume=", expect=64).err
    monkeypatch.setenv("THRESHOLD", "0.5")
    assert "Changed since it began: the rules." in cli("run", "--resume", expect=64).err
    (journal,) = tmp_path.glob(".digline/acme/journal/support/*")
    cli("delete", "--run", journal.stem)
    monkeypatch.delenv("THRESHOLD")
    assert approved in cli("compare").out


def test_rejudge_calls_no_target_and_cannot_be_promoted(cli, approved, tmp_path, monkeypatch):
    monkeypatch.setenv("THRESHOLD", "0.5")
    calls = (tmp_path / "calls.log").read_text()
    again = stored(tmp_path, cli("rejudge", "--run", approved).out.strip())
    assert (tmp_path / "calls.log").read_text() == calls
    assert (again.rejudged_from, again.results[0].verdicts[0].threshold) == (approved, 0.5)
    assert "old answers" in cli("promote", "--run", again.key, "--replacing", approved, expect=64).err
