"""No command passes for done when one of its writes has failed."""

import subprocess
import sys
from pathlib import Path

import pytest

from digline.store.runs.documents import run_keys
from tests.support.disks import full_beyond
from tools.catalogues import ROOT

COMMANDS = [
    [
        "run",
        "rejudge --run latest",
        "promote --run latest --replacing BASELINE",
        "register --run latest --disposition unsure --reason Why",
        "policy --gate rules --requests auto",
        "report --run latest --locale en --out report.html",
        "project --run latest --out run.json --facts facts.json",
        "compare --junit gate.xml --markdown gate.md",
        "adopt baseline.json --store house",
    ],
    [
        "cases import people.csv",
        "cases export --out people.xlsx",
        "erase --case zeno --strike Verdi --yes",
        "prune --answers-days 0",
        "delete --run LATEST",
        "backup --out again.tar.gz --unencrypted",
        "restore backup.tar.gz --store restored",
        "audit --out audit.zip --locale en",
        "token create --tenant acme",
    ],
]


@pytest.mark.long
@pytest.mark.parametrize("commands", COMMANDS, ids=["judging", "keeping"])
def test_each_write_of_each_command_is_made_to_fail(cli, run, tmp_path, commands):
    cli("promote", "--run", baseline := run(), "--replacing", "none")
    latest = run()
    Path("people.csv").write_text("id,name\nida,Ida\n")
    cli("cases", "import", "people.csv")
    Path("people.csv").write_text("id,name\nugo,Ugo\n")
    cli("project", "--out", "baseline.json")
    cli("audit", "--out", "first.zip", "--locale", "en")  # its templates are then compiled
    cli("backup", "--out", "backup.tar.gz", "--unencrypted")
    (suite := Path("suite.py")).write_text(suite.read_text().replace('"asked.log"', "os.devnull"))
    typed = [each.replace("BASELINE", baseline).replace("LATEST", latest) for each in commands]
    filler = [sys.executable, ROOT / "tests" / "support" / "filler.py", tmp_path, *typed]
    *hidden, told = subprocess.run(filler, capture_output=True, text=True, check=True).stdout.splitlines()
    assert hidden == [] and int(told) > 2 * len(commands)


def test_the_log_has_a_run_only_once_it_is_stored(cli, run, stored, monkeypatch):
    def fills_up(run):
        with full_beyond(0):
            yield b"x" * 100_000

    with monkeypatch.context() as patched:
        patched.setattr("digline.store.runs.documents._within_the_limit", fills_up)
        cli("run", expect=64)
    assert not run_keys(stored) and "Made a run" not in cli("activity", "--tenant", "acme").out
    cli("run", "--resume")
    assert cli("activity").out.count("Made a run") == 1
