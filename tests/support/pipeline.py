"""All the real parts between a pull request and its verdict: git, the server, the worker and a model."""

import json
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from digline.host.accounts.api_tokens import issue_token
from digline.host.activity import Actor
from digline.host.requests.board import read_request
from digline.store.base.layout import StoredSuite
from tests.support.builders import DIGLINE
from tests.support.site import ROLE_OF, Server, quick_hash
from tools.forge import Forge

# A suite whose target is a function, with `BODY` in the place of its code.
FUNCTION = """\
import os, sys, time
from digline.core import Contains
from digline.run import Case, Response, Suite

def target(case):
    BODY
    return Response(f"Hello {case.vars['name']}")

suite = Suite("acme", "staging", "support", [Contains("Hello")], [Case("placeholder")], record_responses=True)
"""


def function_that(body):
    return {"suite.py": FUNCTION.replace("BODY", body.strip().replace("\n", "\n    "))}


class Listener(ThreadingHTTPServer):
    """Answers every call with `reply`, and counts them. While `let_go` is clear, it keeps them waiting."""

    request_queue_size = 64
    hold_at = None  # the number of the call at which it clears that itself

    def __init__(self, stack):
        super().__init__(("127.0.0.1", 0), _Answering)
        self.calls, self.reply, self.let_go = [], {}, threading.Event()
        self.let_go.set()
        self.service = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.service}/"
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        stack.enter_context(self)
        stack.callback(self.shutdown)
        stack.callback(self.let_go.set)

    def handle_error(self, request, client_address):
        """A caller that was killed."""


class _Answering(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append(self.path)
        if len(self.server.calls) == self.server.hold_at:
            self.server.let_go.clear()
        self.server.let_go.wait()
        self.do_HEAD()
        self.wfile.write(json.dumps(self.server.reply).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Pipeline(Forge):
    suite = "/tenants/acme/suites/support"

    def __init__(self, folder, cli, monkeypatch, stack):
        super().__init__(folder)
        self._cli, self._stack = cli, stack
        self.store = folder / "owner" / "store"
        self.stored = StoredSuite(self.store, "acme", "support")
        self.model = Listener(stack)
        monkeypatch.setenv("MODEL", self.model.url)
        self.configure(services=[self.model.service], env=["MODEL"])
        self.server = Server(self.store, stack)
        for name, role in ROLE_OF.items():
            self.server.accounts.create(name, quick_hash(), None, {"acme": role})
        self.token = issue_token(
            Actor(self.store, "owner"), "acme", "house", label="", days=None, may_request=True
        )[1]
        monkeypatch.setenv("DIGLINE_TOKEN", self.token)
        self.api = self.server.stranger(headers={"Authorization": f"Bearer {self.token}"})

    def listener(self):
        return Listener(self._stack)

    def use_function(self, body="pass", **keys):
        self.configure(file="suite.py", start=None, ready=None, **keys)
        return self.commit(function_that(body))

    def owner(self, *arguments, **expected):
        return self._cli(*arguments, "--store", self.store, **expected)

    def policy(self, *flags, **expected):
        return self.owner("policy", "--tenant", "acme", "--name", "support", *flags, **expected)

    def ask(self, commit, *flags, expect):
        named = ("--tenant", "acme", "--name", "support")
        return self._cli(
            "request", "--from", self.server.url, *named, "--commit", commit, *flags, expect=expect
        )

    def add(self, commit):
        return self.owner(
            "queue", "add", "--tenant", "acme", "--name", "support", "--commit", commit
        ).out.strip()

    def work(self, *flags, **expected):
        return self.owner("worker", "--config", self.config, "--once", *flags, **expected)

    def edit_case(self, name):
        """It asks the same, and is another case to the store."""
        self.cases.write_text(self.cases.read_text().replace(f'"{name}"', f'"{name}", "edited": "yes"'))

    def run(self, commit):
        """The request, once the owner has had the commit run."""
        request_id = self.add(commit)
        self.work()
        return self.request(request_id)

    def verdict(self, commit, *flags, expect):
        """The house asks, the worker works, and the house asks again."""
        self.ask(commit, *flags, expect=75)
        self.work()
        return self.ask(commit, *flags, expect=expect)

    def with_baseline(self, sees="findings"):
        """The head of the branch is approved, and the house's requests need no permission."""
        key = self.run(self.git("rev-parse", "main")).run
        self.owner("promote", "--name", "support", "--run", key, "--replacing", "none")
        self.policy("--requests", "auto", *(() if sees == "findings" else ("--house-sees", sees)))
        return key

    def calls_since(self):
        """How many the model has had since this was last asked."""
        count = len(self.model.calls)
        self.model.calls.clear()
        return count

    def start_worker(self, *flags):
        command = [DIGLINE, "worker", "--config", self.config, "--store", self.store, *flags]
        worker = self._stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        self._stack.callback(worker.terminate)
        return worker

    def request(self, request_id):
        return read_request(self.stored, request_id)

    def requests(self):
        return json.loads(self.owner("queue", "list", "--json").out)

    def log(self, request):
        return self.owner("queue", "log", request.id).out


@pytest.fixture
def pipeline(tmp_path, cli, monkeypatch, sandbox):
    with ExitStack() as stack:
        yield Pipeline(tmp_path, cli, monkeypatch, stack)
