import html
import re
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from io import BytesIO
from zipfile import ZipFile

import httpx2
import pytest
import uvicorn
from argon2 import PasswordHasher

from digline.core import Refusal
from digline.host.accounts.api_tokens import issue_token
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.baselines.approval import promote
from digline.server.app import create_app
from digline.server.settings import Settings
from digline.store.name_table import minting
from digline.store.runs.refused import RefusedRun, write_refused_run
from tests.support.builders import day
from tests.support.marked import (
    MARKER,
    NOTE,
    RECEIPT,
    REQUEST,
    keep_marked,
    marked,
    marked_run,
    receipt_marked,
    request_marked,
    store_marked,
    talk_marked,
)

PASSWORD = "a long password"
ROLE_OF = {"reader": "reader", "editor": "editor", "house": "house", "owner": "owner", "deputy": "owner"}


@cache
def quick_hash():
    return PasswordHasher(time_cost=1, memory_cost=64).hash(PASSWORD)


def serve(settings, stack):
    """Start a server in a thread, and return its port. No test waits the 0.2 s that it takes to stop."""
    config = uvicorn.Config(create_app(settings), port=0, lifespan="off", ws="none", log_config=None)
    server, listening = uvicorn.Server(config), config.bind_socket()
    listening.listen()
    threading.Thread(target=server.run, args=[[listening]]).start()
    stack.callback(setattr, server, "should_exit", True)
    return listening.getsockname()[1]


class Person(httpx2.Client):
    def __init__(self, **settings):
        super().__init__(timeout=300, trust_env=False, **settings)  # the machine may be busy

    def hidden_fields(self, page):
        found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.get(page).text)
        return {name: html.unescape(value) for name, value in found}

    def submit(self, page, action=None, **fields):
        """Open a page, and send its form with the hidden fields that it has."""
        return self.post(action or page, data=self.hidden_fields(page) | fields)

    def upload(self, page, content, name="cases.csv"):
        return self.post(page, data=self.hidden_fields(page), files={"file": (name, content)})


class Server:
    """A real server on a store, in a thread."""

    def __init__(self, root, stack):
        self.root, self.accounts, self._stack = root, accounts_of(root), stack
        self.serve()

    def serve(self, **settings):
        self.url = f"http://127.0.0.1:{serve(Settings(self.root, self.accounts, **settings), self._stack)}"

    def stranger(self, **options):
        return self._stack.enter_context(Person(base_url=self.url, **options))

    def person(self, name, **options):
        person = self.stranger(**options)
        assert person.submit("/login", username=name, password=PASSWORD).status_code == 303
        return person


class Site(Server):
    """A real server on a store whose every name holds the marker: a baseline, and a worse run."""

    suite = "/tenants/acme/suites/support"

    def __init__(self, stored, stack):
        super().__init__(stored.root, stack)
        self.stored = stored
        write_refused_run(stored, RefusedRun(1, day(1), "not_started", MARKER, {"en": MARKER, "it": MARKER}))
        self.first, self.worse = self.add(marked_run()), self.add(marked_run((0.1, 0.2), on=2, model="new"))
        promote(stored, self.first, replacing="none", rules=None, by=marked("approver"), reason=MARKER)
        keep_marked(stored, self.worse)
        receipt_marked(stored)
        talk_marked(stored, self.worse, marked("case"))
        self.trial = request_marked(
            stored, replace(marked_run((0.1, 0.2)), created_at=day(4).replace("T09", "T10"))
        )
        for name, role in ROLE_OF.items():
            self.accounts.create(name, quick_hash(), "it" if name == "reader" else None, {"acme": role})
        self.accounts.create("neighbour", quick_hash(), None, {"elsewhere": "owner"})

    def add(self, run):
        store_marked(self.stored, run)
        return run.key


@pytest.fixture
def site(stored):
    with ExitStack() as stack:
        yield Site(stored, stack)


def text_of(reply):
    """A workbook is compressed, and would hide a name from whoever looks for one."""
    if not reply.content.startswith(b"PK"):
        return reply.text
    with ZipFile(BytesIO(reply.content)) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def case_token(site, name="case"):
    with minting(site.stored) as mint:
        return mint("case", marked(name))


def path_of(site, template, key):
    token = "x" * 21 + "A"
    with suppress(Refusal), minting(site.stored) as mint:
        token = mint("case", marked("case"))
    return template.format(
        tenant="acme",
        suite="support",
        key=key,
        ticket="x",
        token=token,
        number=1,
        request=REQUEST,
        note=NOTE,
        receipt=RECEIPT,
    )


def visitor(site, who):
    name, is_token, _ = who.partition("'s token")
    if not is_token:
        return site.stranger() if who == "stranger" else site.person(who)
    tenant, role = ("elsewhere", "owner") if name == "neighbour" else ("acme", ROLE_OF.get(name, "house"))
    _, secret = issue_token(
        Actor(site.stored.root, "test"), tenant, role, label="", days=None, may_request=name == "pipeline"
    )
    return site.stranger(headers={"Authorization": f"Bearer {secret}"})
