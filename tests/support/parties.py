import subprocess
from contextlib import chdir

import pytest

SUITE = """\
[suite]
tenant = "acme"
environment = "staging"
name = "support"
cases = "cases.json"
record_responses = true

[[assertions]]
type = "contains"
name = "greets"
needle = "Hello"
"""
BY_GROUP = """
[[assertions]]
type = "accuracy"
over = "greets"
threshold = 0.5
tolerance = 0.0
by_group = true
"""
APPLICATION = """\
from digline.run import Response

def target(case):
    return Response(f"Hello {case.vars['name']}", input=case.vars["name"])
"""
CASES = """[
  {"id": "ottavia-quaglia", "vars": {"name": "Ottavia"}, "group": "widows", "label": "positive"},
  {"id": "zeno-neri", "vars": {"name": "Zeno"}, "group": "students", "label": "positive"}
]"""


class Parties:
    """Two folders. The house's is a git repository with no case in it, which the owner clones and runs."""

    def __init__(self, cli, folder):
        self._cli = cli
        self.repository, self.clone = folder / "house", folder / "owner" / "clone"
        self.store, self.cases = folder / "owner" / "store", folder / "owner" / "cases.json"
        self.repository.mkdir()
        self.git("init", "--initial-branch", "main")
        self.commit({"suite.toml": SUITE, "app.py": APPLICATION, ".gitignore": "__pycache__\n"})
        self.git("clone", self.repository, self.clone)
        self.cases.write_text(CASES)

    def git(self, *arguments, at=None):
        command = ["git", "-c", "user.name=house", "-c", "user.email=house@example.org", *arguments]
        done = subprocess.run(command, cwd=at or self.repository, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, files=()):
        for name in files:
            (self.repository / name).write_text(files[name])
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "A change")
        return self.git("rev-parse", "HEAD")

    def house(self, *arguments, **expected):
        with chdir(self.repository):
            return self._cli(*arguments, **expected)

    def owner(self, *arguments, **expected):
        return self._cli(*arguments, "--store", self.store, **expected)

    def measure(self):
        """The owner runs what the house has checked out."""
        self.git("pull", "--ff-only", self.repository, "HEAD", at=self.clone)
        with chdir(self.clone):
            return self.owner("run", "--cases", self.cases, "--target", "app.py").out.strip()

    def carry(self, reference):
        """A projection, taken to the house by hand."""
        self.owner(
            "project", "--run", reference, "--out", path := self.repository.parent / f"{reference}.json"
        )
        return path

    def approve_and_adopt(self, *flags):
        self.owner("promote", "--run", self.measure(), "--replacing", "none")
        return self.house("adopt", self.carry("baseline"), *flags)


@pytest.fixture
def parties(cli, tmp_path):
    return Parties(cli, tmp_path)
