"""A suite of twenty cases, whose file a test edits as its developer would."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.site import ROLE_OF, Server, quick_hash

SUITE = """\
from dataclasses import dataclass
from pathlib import Path
from digline.core import Contains, Disclosure, Length
from digline.run import Case, Response, Suite

GREETING = "Dear"

@dataclass(frozen=True)
class Polite(Contains):
    def __call__(self, inputs):
        assert GREETING
        return super().__call__(inputs)

RUDE, BROKEN, ASIDE = (), (), ()

def target(case):
    if case.id in BROKEN:
        raise OSError("no answer")
    return Response("no" if case.id in RUDE else "yes")

def preflight(cases):
    if Path("down").exists():
        raise OSError("no route for person-0")

target.preflight = preflight
ids = [f"person-{n}" for n in range(20)]
cases = [Case(id, {"asks": "a loan"}, "yes", suspended="later" if id in ASIDE else None) for id in ids]
suite = Suite(
    "acme", "test", "support",
    [Polite("yes", name="polite", threshold=1), Length(maximum=200, name="short")],
    cases, record_responses=True, disclosure=Disclosure(),
)
"""

# Each is what to replace in the file, and with what.
LOOSENED = ("threshold=1", "threshold=0.5")
REDEFINED = ("maximum=200", "maximum=500")
ONE_LOST = ("range(20)", "range(19)")
MOST_LOST = ("range(20)", "range(1)")
EDITED = ('"a loan"', '"a card" if id == "person-3" else "a loan"')
REWRITTEN = ('GREETING = "Dear"', 'GREETING = "Hi"')
ELSEWHERE = ('"test"', '"staging"')
WORSE = ("RUDE, BROKEN, ASIDE = (),", 'RUDE, BROKEN, ASIDE = ("person-0",),')
BROKEN = ("(), ()\n", '("person-1",), ()\n')


class Editable:
    """Its first run is the baseline."""

    address = "/tenants/acme/suites/support"

    def __init__(self, cli, stack):
        self._cli, self._stack = cli, stack
        self.baseline = self.first = self.run()
        cli("promote", "--run", self.first, "--replacing", "none")

    def edit(self, *edits):
        source = SUITE
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        Path("suite.py").write_text(source)

    def run(self, *edits, flags=()):
        self.edit(*edits)
        return self._cli("run", *flags).out.strip()

    def approve(self, key, reason=""):
        done = self._cli("promote", "--run", key, "--replacing", self.baseline, "--reason", reason)
        self.baseline = key
        return done

    def verdict(self, *flags, expect=0):
        return json.loads(self._cli("compare", "--json", "full", *flags, expect=expect).out)

    def serve(self):
        server = Server(Path.cwd(), self._stack)
        for name, role in ROLE_OF.items():
            server.accounts.create(name, quick_hash(), None, {"acme": role})
        return server


@pytest.fixture
def editable(cli):
    with ExitStack() as stack:
        yield Editable(cli, stack)
