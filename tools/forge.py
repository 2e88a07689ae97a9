"""A software house's repository and a worker's configuration for it, for tests and benchmarks."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

SUITE = """\
[suite]
tenant = "acme"
environment = "staging"
name = "support"
record_responses = true

[target]
type = "http"
url = "http://127.0.0.1:8000/answer"
body = { name = "case.vars.name" }
output_path = "answer"

[[assertions]]
type = "contains"
name = "greets"
needle = "Hello"
"""
# It asks the model at MODEL, if there is one, and is rude to those who are named in rude.txt.
APPLICATION = """\
import json, os, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

RUDE = open("rude.txt").read().split()

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    do_HEAD = do_GET

    def do_POST(self):
        name = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["name"]
        print("answering", name)
        if "MODEL" in os.environ:
            urlopen(os.environ["MODEL"]).close()
        self.do_GET()
        said = f"Go away, {name}" if name in RUDE else f"Hello {name}"
        reply = {"answer": said, "commit": os.environ.get("DIGLINE_COMMIT"), "found": [f"On file: {name}"]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass

ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
NAMES = ("Anna", "Ottavia", "Zeno")


class Forge:
    def __init__(self, folder: Path) -> None:
        self.repository, self.config = folder / "house", folder / "owner" / "worker.toml"
        self.cases = self.config.with_name("cases.json")
        self.repository.mkdir(parents=True)
        self.config.parent.mkdir(exist_ok=True)
        self.git("init", "--initial-branch", "main")
        self.first = self.commit({"suite.toml": SUITE, "app.py": APPLICATION, "rude.txt": ""})
        self.set_cases(*NAMES)
        self._keys: dict[str, object] = {
            "tenant": "acme",
            "name": "support",
            "environment": "staging",
            "repository": str(self.repository),
            "branch": "main",
            "file": "suite.toml",
            "cases": "cases.json",
            "start": "python app.py 8000",
            "ready": "http://127.0.0.1:8000/health",
        }
        self._pull_requests = 0
        self.configure()

    def configure(self, **keys: object) -> None:
        """None takes a key out."""
        self._keys |= keys
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self._keys.items() if value is not None]
        self.config.write_text("[[suite]]\n" + "".join(lines))

    def set_cases(self, *names: str) -> None:
        self.cases.write_text(
            json.dumps([{"id": f"{name.lower()}-17", "vars": {"name": name}} for name in names])
        )

    def git(self, *arguments: str) -> str:
        command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.org", *arguments]
        return subprocess.run(
            command, cwd=self.repository, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, files: Mapping[str, str], subject: str = "A change") -> str:
        for name, text in files.items():
            (self.repository / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repository / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def pull_request(self, files: Mapping[str, str], subject: str = "A proposal", on: str = "main") -> str:
        """Its commit is on no branch, as one from a fork is not."""
        self._pull_requests += 1
        self.git("checkout", "--detach", on)
        commit = self.commit(files, subject)
        self.git("update-ref", f"refs/pull/{self._pull_requests}/head", commit)
        self.git("checkout", "main")
        return commit

    def merge(self, commit: str) -> str:
        self.git("merge", "--no-ff", "--message", "A merge", commit)
        return self.git("rev-parse", "HEAD")
