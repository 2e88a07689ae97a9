import re
import threading
from contextlib import ExitStack
from functools import cache

import httpx2
import pytest
import uvicorn
from argon2 import PasswordHasher

from digline.core.document.parts import CaseNote
from digline.host.accounts.people import accounts_of
from digline.host.baselines.approval import promote
from digline.server.app import create_app
from digline.server.settings import Settings
from digline.store.case_notes import write_case_notes
from digline.store.runs import write_run
from tests.marked import MARKER, marked, marked_run

PASSWORD = "a long password"
ACCOUNTS = {"reader": "reader", "house": "house", "owner": "owner", "deputy": "owner"}


@cache
def quick_hash():
    return PasswordHasher(time_cost=1, memory_cost=64).hash(PASSWORD)


class Person(httpx2.Client):
    def submit(self, page, action=None, **fields):
        """Open a page, and send its form with the hidden fields that it has."""
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.get(page).text))
        return self.post(action or page, data=hidden | fields)


class Server:
    """A real server on a store, in a thread."""

    def __init__(self, root, stack):
        self.root, self.accounts, self._stack = root, accounts_of(root), stack
        self.serve()

    def serve(self, **settings):
        app = create_app(Settings(self.root, self.accounts, **settings))
        config = uvicorn.Config(app, port=0, lifespan="off", ws="none", log_config=None)
        server, listening = uvicorn.Server(config), self._stack.enter_context(config.bind_socket())
        listening.listen()
        thread = threading.Thread(target=server.run, args=[[listening]])
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(setattr, server, "should_exit", True)
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"

    def stranger(self, **options):
        return self._stack.enter_context(Person(base_url=self.url, trust_env=False, **options))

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
        self.first, self.worse = self.add(marked_run()), self.add(marked_run((0.1, 0.2), on=2, model="new"))
        promote(stored, self.first, replacing="none", rules=None, by=marked("approver"), reason=MARKER)
        for name, role in ACCOUNTS.items():
            self.accounts.create(name, quick_hash(), "it" if name == "reader" else None, {"acme": role})
        self.accounts.create("neighbour", quick_hash(), None, {"elsewhere": "owner"})

    def add(self, run):
        write_case_notes(self.stored, run.key, {marked("case"): CaseNote(marked("team"), marked("expected"))})
        write_run(self.stored, run)
        return run.key


@pytest.fixture
def site(stored):
    with ExitStack() as stack:
        yield Site(stored, stack)
