"""A served suite with a worse run, and people who write in its threads."""

import html
import json
import re
from contextlib import ExitStack

import pytest

from digline.host.cases.drafts import variable_field
from digline.store.name_table import minting
from tests.support.site import ROLE_OF, Server, quick_hash, visitor

SUITE = """
import os
from digline.core import Contains
from digline.run import Case, Response, Suite

QUESTIONS = {"Niccolò D'Angelo": "I lost my card near the old harbour", "refund": "When is it paid back?"}


def target(case):
    rude = case.id[0] in os.environ.get("RUDE", "")
    return Response("Go away and never come back" if rude else "Hello", input=case.vars["question"])


suite = Suite(
    "acme", "test", "support", [Contains("Hello", name=os.environ.get("CHECK", "greets"))],
    [Case(id, {"question": text, "age": 40}, group="Private banking") for id, text in QUESTIONS.items()],
    record_responses=True,
)
"""
PERSON = "Niccolò D'Angelo"


class Talk(Server):
    suite = "/tenants/acme/suites/support"

    def __init__(self, stored, cli, monkeypatch, stack):
        super().__init__(stored.root, stack)
        self.stored, self._cli, self._monkeypatch = stored, cli, monkeypatch
        (stored.root / "suite.py").write_text(SUITE, encoding="utf-8")
        self.first = self.run()
        cli("promote", "--run", self.first, "--replacing", "none")
        self.worse = self.run("N")
        for name, role in ROLE_OF.items():
            self.accounts.create(name, quick_hash(), None, {"acme": role})
        with minting(stored) as mint:
            self.token, self.other_token = mint("case", PERSON), mint("case", "refund")
        self.api = visitor(self, "pipeline's token")
        monkeypatch.setenv("DIGLINE_TOKEN", self.api.headers["Authorization"].split()[1])
        self.owner, self.editor, self.house = map(self.person, ("owner", "editor", "house"))

    def run(self, rude=""):
        self._monkeypatch.setenv("RUDE", rude)
        return self._cli("run").out.strip()

    def at_home(self, command, *arguments, **expected):
        named = ("--from", self.url, "--tenant", "acme", "--name", "support")
        return self._cli(command, *named, *arguments, **expected)

    def threads(self):
        return json.loads(self.at_home("threads", "--json").out)["threads"]

    def released(self):
        messages = (message for thread in self.threads() for message in thread["messages"])
        return [each["text"] for each in messages if each["kind"] != "question"]

    def address(self, page="thread", case=True):
        return f"{self.suite}/runs/{self.worse}/{page}" + (f"?case={self.token}" if case else "")

    def comment(self, text, **where):
        return self.editor.submit(self.address(**where), text=text)

    def draft(self, text, **where):
        """The address of its preview."""
        return self.owner.submit(self.address("reply", **where), text=text).headers["location"]

    def release(self, preview, **fields):
        """With the text as the page has it."""
        shown = re.search(r'name="text"[^>]*>\n(.*?)</textarea>', self.owner.get(preview).text, re.S)
        text = {"text": html.unescape(shown[1])} if shown else {}
        return self.owner.submit(preview, **{"act": "release", **text, **fields})

    def reply(self, text, **where):
        preview = self.draft(text, **where)
        assert self.release(preview).status_code == 303
        return preview

    def stand_in(self, question, **fields):
        """The address of its form."""
        typed = {variable_field("question"): question, **fields}
        reply = self.editor.submit(f"{self.suite}/runs/{self.worse}/stand-in/{self.token}", **typed)
        return reply.headers["location"]

    def show_only_counts(self):
        self._cli("policy", "--house-sees", "counts")


def preview_of(stand_in):
    return stand_in.replace("/stand-ins/", "/drafts/")


@pytest.fixture
def talk(stored, cli, monkeypatch):
    with ExitStack() as stack:
        yield Talk(stored, cli, monkeypatch, stack)
