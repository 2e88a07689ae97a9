"""A suite whose cases are in the store, and whose application says what the test tells it to."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from digline.store.cases.queries import reading_cases
from digline.store.name_table import minting
from tests.support.site import ROLE_OF, Server, quick_hash

SUITE = """
import json, os, signal
from pathlib import Path
from digline.core import NotContains, Says
from digline.run import Case, Response, Suite

def target(case):
    if os.environ.get("DIE_AT") == case.id:
        os.kill(os.getpid(), signal.SIGKILL)
    question = case.vars["question"]
    return Response(json.loads(Path("answers.json").read_text()).get(question, case.expected), input=question)

checks = [Says(), NotContains("idiot")]
suite = Suite("acme", "test", "support", checks, [Case("unused")], record_responses=True)
"""
TABLE = """id,question,expected,group
anna,Where is my card?,in the post,cards
bruno,Perché è così caro?,two euros,fees
ottavia-17,I am Ottavia Quaglia,Dear Ottavia,cards
"""


class Kept(Server):
    suite = "/tenants/acme/suites/support"

    def __init__(self, cli, stored, stack):
        super().__init__(stored.root, stack)
        self.cli, self.stored = cli, stored
        Path("suite.py").write_text(SUITE)
        for name, role in ROLE_OF.items():
            self.accounts.create(name, quick_hash(), None, {"acme": role})

    def imports(self, table, *flags, name="cases.csv", expect=0):
        Path(name).write_text(table, "utf-8")
        return self.cli(
            "cases", "import", name, "--tenant", "acme", "--name", "support", *flags, expect=expect
        )

    def run(self, answers=None, *flags, expect=0):
        Path("answers.json").write_text(json.dumps(answers or {}))
        return self.cli("run", "--stored-cases", *flags, expect=expect).out.strip()

    def approve_first(self):
        self.cli("promote", "--run", self.run(), "--replacing", "none")

    def cases(self, version=None):
        with reading_cases(self.stored) as present:
            return {case.id: case for case in present.at(version or present.size().version)}

    def version(self):
        with reading_cases(self.stored) as present:
            return present.size().version

    def page_of(self, case_id):
        with minting(self.stored) as mint:
            return f"{self.suite}/cases/{mint('case', case_id)}"


@pytest.fixture
def no_cases_yet(cli, stored):
    with ExitStack() as stack:
        yield Kept(cli, stored, stack)


@pytest.fixture
def kept(no_cases_yet):
    no_cases_yet.imports(TABLE)
    return no_cases_yet
