"""Plants faults one at a time, and reads the first finding of each. It exits 1 if a figure is missed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import click

from digline.core.findings.finder import Finder, Records
from digline.core.findings.finding import FullFinding
from digline.host.runs.findings import findings_of
from digline.host.runs.lookup import judge_run
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_answers

# Each fault's kind, and its trait if it has one.
PLANTED = {
    "desk": {
        "long-cut-off": ("cut_off", "long"),
        "accents-mangled": ("phrase_missing", "accents"),
        "context-dropped": ("phrase_missing", "context"),
        "dates-reformatted": ("number", "date"),
        "amounts-rounded": ("number", "amount"),
        "always-english": ("language", "language:it"),
        "lines-lost": ("empty", "line_breaks"),
        "desk-refuses": ("refusal", "group:cash"),
        "promises": ("phrase_forbidden", None),
        "address-shown": ("personal_data", "short"),
        "rambles": ("longer", "empty_variable"),
        "curt": ("shorter", None),
        "slow": ("slower", "long"),
    },
    "routing": {"desk-left-out": ("label", None), "cut-short": ("label", "long")},
}
DRAWS = 1000


class Project:
    """A store with an approved run of the application."""

    def __init__(self, folder: Path, name: str, messages: Path, size: int, seed: int) -> None:
        folder.mkdir()
        shutil.copy(Path(__file__).with_name("application.py"), folder / "suite.py")
        self.folder, self.stored = folder, StoredSuite(folder, "acme", name)
        self._variables = {"MESSAGES": str(messages.resolve()), "SIZE": str(size), "SEED": str(seed)}
        self._variables |= {"ROUTING": "1"} if name == "routing" else {}
        self.digline("promote", "--run", self.digline("run"), "--replacing", "none")

    def digline(self, *arguments: str, fault: str = "") -> str:
        done = subprocess.run(
            [sys.executable, "-m", "digline", *arguments],
            cwd=self.folder,
            env=os.environ | self._variables | {"FAULT": fault},
            capture_output=True,
            text=True,
        )
        if done.returncode > 2:
            raise click.ClickException(done.stderr)
        return done.stdout.strip()

    def findings(self, fault: str) -> list[FullFinding]:
        return findings_of(self.stored, judge_run(self.stored, self.digline("run", fault=fault)))


def planted(project: Project) -> list[bool]:
    right = []
    for fault, (kind, trait) in PLANTED[project.stored.name].items():
        first = next(iter(project.findings(fault)), None)
        traits = [each.what for each in first.traits] if first else []
        right.append(first is not None and first.told.kind == kind and trait in (None, *traits))
        print("right" if right[-1] else "WRONG", fault, first and (first.told, traits, first.lost_labels))
    return right


def by_chance(project: Project) -> float:
    """How often a trait is named of cases that were chosen at random."""
    stored, dice = project.stored, Random(0)
    run = judge_run(stored, "latest").run
    records = Records(
        RunDetails(stored, run.key).fields(), {}, read_answers(stored, run.key), lambda ids: ({}, {})
    )
    named = 0
    for _ in range(DRAWS):
        chosen = dice.sample(run.results, dice.choice([3, 5, 10, 20, 60]))
        found = Finder(run, None, {case.case_id: case.verdicts for case in chosen}, records).findings()
        named += any(each.traits for each in found)
    return named / DRAWS


def longer_by(project: Project) -> float:
    """The processor time of the findings, as a share of the rest of `report`."""
    judgement = judge_run(project.stored, key := project.digline("run", fault="long-cut-off"))
    began = time.process_time()
    findings_of(project.stored, judgement)
    own, before = time.process_time() - began, os.times()
    project.digline("report", "--run", key, "--locale", "en", "--out", "report.html")
    whole = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"findings {own:.2f} s, of a report of {whole:.2f} s")
    return own / (whole - own)


@click.command()
@click.argument("messages", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seeds", default=3)
def main(messages: Path, seeds: int) -> None:
    """MESSAGES has a line of JSON for each message, with its desk and each system's chance of each answer."""
    with tempfile.TemporaryDirectory() as top:
        projects = [
            Project(Path(top, f"{name}-{seed}"), name, messages, 500 if name == "desk" else 1000, seed)
            for seed in range(seeds)
            for name in PLANTED
        ]
        right = [each for project in projects for each in planted(project)]
        false = by_chance(projects[0])
        longer = longer_by(Project(Path(top, "large"), "desk", messages, 5000, 0))
    print(f"The first finding is right: {sum(right)} of {len(right)}")
    print(f"A trait is named by chance: {false:.1%} of {DRAWS}")
    print(f"A report of 5,000 cases takes longer by: {longer:.0%}")
    sys.exit(sum(right) < 0.9 * len(right) or false > 0.05 or longer > 0.2)


main()
