import json
import os
import re
import shlex
import subprocess
from contextlib import chdir

import pytest

from tests.support.builders import DIGLINE
from tests.support.parties import BY_GROUP, SUITE
from tools.catalogues import ROOT


def key_file(parties):
    return parties.repository / ".digline/acme/projected/support.key"


def test_the_rules_are_those_at_the_keys_commit_whatever_came_later(parties):
    measured = parties.git("rev-parse", "HEAD")
    parties.approve_and_adopt()
    assert json.loads(key_file(parties).read_text())["commit"] == measured
    later = parties.commit({"suite.toml": SUITE.replace("Hello", "Ciao")})
    parties.house("verify")
    parties.house("adopt", parties.carry("baseline"), "--commit", later[:8])
    assert "Does not hold. The rules at" in parties.house("verify", expect=1).out
    parties.house("adopt", parties.carry("baseline"))
    assert json.loads(key_file(parties).read_text())["commit"] == later
    assert parties.git("status", "--porcelain").split() == ["M", ".digline/acme/projected/support.key"]


def test_a_baseline_measured_on_code_that_nobody_merged_does_not_hold(parties):
    parties.git("switch", "--create", "idea")
    parties.commit()
    parties.approve_and_adopt()
    assert "is not on main" in parties.house("verify", expect=1).out
    parties.house("verify", "--branch", "idea")
    assert "--branch" in parties.house("verify", "--branch", "trunk", expect=2).out
    parties.git("branch", "--force", "main")
    parties.house("verify")


def test_what_cannot_be_checked_is_never_green(cli, parties, tmp_path):
    parties.approve_and_adopt()
    parties.commit()
    parties.git("clone", "--depth", "1", f"file://{parties.repository}", tmp_path / "shallow")
    with chdir(tmp_path / "shallow"):
        assert "whole history" in cli("verify", expect=2).out
    key = key_file(parties).read_text()
    key_file(parties).write_text("\ufeff" + key.replace("\n", "\r\n"))
    parties.house("verify")
    key_file(parties).write_text(key.replace('"run_key": "2', '"run_key": "1'))
    assert "another run" in parties.house("verify", expect=1).out
    key_file(parties).unlink()
    assert "No key" in parties.house("verify", expect=2).out
    (parties.repository / "suite.toml").write_text("[suite")
    assert "does not load" in parties.house("verify", expect=2).out


def test_rules_that_depend_on_the_owners_groups_cannot_be_checked(parties):
    parties.commit({"suite.toml": SUITE + BY_GROUP})
    parties.approve_and_adopt()
    assert "owner's groups" in parties.house("verify", expect=2).out


def test_uncommitted_changes_cannot_be_checked(parties):
    (parties.clone / "app.py").write_text((parties.clone / "app.py").read_text() + "# edited\n")
    parties.approve_and_adopt("--commit", "HEAD")
    assert "uncommitted" in parties.house("verify", expect=2).out


def test_a_python_suite_is_loaded_with_its_modules_as_they_were(cli, parties, tmp_path):
    rules = "from digline.core import Contains\nCHECKS = [Contains('Hello')]\n"
    suite = (
        "from rules import CHECKS\nfrom digline.run import Case, Response, Suite\n"
        "suite = Suite('acme', 'staging', 'support', CHECKS, [Case('a')])\n"
        "target = lambda case: Response('Hello')\n"
    )
    (parties.repository / "evals").mkdir()
    claimed = parties.commit({"evals/rules.py": rules, "evals/mine.py": suite})
    parties.owner("run", "--suite", parties.repository / "evals/mine.py")  # where there is no git
    parties.owner("promote", "--run", "latest", "--replacing", "none")
    assert "claims HEAD" in parties.house("adopt", parties.carry("baseline")).err
    assert json.loads(key_file(parties).read_text())["commit"] == claimed
    parties.commit({"evals/rules.py": rules.replace("Hello", "Ciao")})
    parties.house("verify", "--suite", "evals/mine.py:suite")


@pytest.mark.parametrize(
    ("needle", "code"),
    [
        ("Path('needle.txt').read_text()", 1),
        ("__import__('ours').NEEDLE", 1),
        ("Path(os.environ['AT']).read_text()", 2),
    ],
)
def test_rules_are_never_taken_from_todays_working_tree(parties, monkeypatch, needle, code):
    suite = (
        "import os\nfrom pathlib import Path\nfrom digline.core import Contains\n"
        "from digline.run import Case, Response, Suite\n"
        f"suite = Suite('acme', 'staging', 'support', [Contains({needle})], [Case('a')])\n"
        "target = lambda case: Response('Hello Ciao')\n"
    )
    (source := parties.repository / "src").mkdir()
    monkeypatch.setenv("AT", str(parties.repository / "needle.txt"))
    monkeypatch.setenv("PYTHONPATH", str(source), prepend=os.pathsep)
    parties.commit({"mine.py": suite, "needle.txt": "Hello", "src/ours.py": "NEEDLE = 'Hello'"})
    parties.git("switch", "--create", "idea")
    parties.commit({"needle.txt": "Ciao", "src/ours.py": "NEEDLE = 'Ciao'"})
    subprocess.run(
        [DIGLINE, "run", "--suite", "mine.py", "--store", parties.store], cwd=parties.repository, check=True
    )
    parties.owner("promote", "--run", "latest", "--replacing", "none")
    parties.house("adopt", parties.carry("baseline"), "--commit", "main")
    assert (
        subprocess.run([DIGLINE, "verify", "--suite", "mine.py"], cwd=parties.repository).returncode == code
    )


def test_the_guides_step_works_in_a_pipelines_checkout(cli, parties, tmp_path):
    parties.git("branch", "--move", "trunk")
    parties.approve_and_adopt()
    commit = parties.commit()
    parties.git("init", job := tmp_path / "job")
    parties.git("fetch", parties.repository, "+refs/heads/*:refs/remotes/origin/*", at=job)
    parties.git("checkout", "--detach", commit, at=job)
    [step] = re.findall(
        r"run: digline (verify .*)", (ROOT / "docs/reference/house-commands.md").read_text("utf-8")
    )
    with chdir(job):
        cli(*shlex.split(step.replace("${{ github.event.repository.default_branch }}", "trunk")))


def test_a_local_branch_does_not_stand_in_for_the_remotes(parties):
    parties.git("update-ref", "refs/remotes/origin/main", "HEAD")
    parties.commit()
    parties.approve_and_adopt()
    assert "is not on main" in parties.house("verify", "--branch", "main", expect=1).out
    parties.git("update-ref", "refs/remotes/origin/origin/main", "HEAD")
    assert "is not on origin/main" in parties.house("verify", expect=1).out
