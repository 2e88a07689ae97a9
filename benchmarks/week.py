"""A week of pull requests, through a real server, worker and repository, on a model whose answers vary.

It prints how many verdicts are right, over many seeds, and exits 1 if under 98% are.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import click

from benchmarks.requesting import NAMED, Installation, stopping
from digline.core.answers import short_of_record
from digline.host.baselines.acceptance import accept_trial
from digline.host.runs.lookup import find_key
from digline.store.baselines.baseline import read_baseline
from digline.store.name_table.tokens import resolving

CASES, ADDED = 200, 20
# The application sends the model what its files in changes/ say of it.
SUITE = """\
import hashlib, json, os, socket
from pathlib import Path
from digline.core import Contains
from digline.run import Case, Response, Suite

FILES = sorted(path for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".git")
VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in FILES)).hexdigest()[:8]
CHANGES = [json.loads(path.read_text()) for path in FILES if path.parts[0] == "changes"]

def target(case):
    with socket.create_connection(("127.0.0.1", int(os.environ["MODEL_PORT"]))) as model:
        asked = json.dumps([VERSION, CHANGES, int(case.vars["n"])], separators=(",", ":"))
        model.sendall(f"GET /{asked} HTTP/1.0\\r\\n\\r\\n".encode())
        said = model.makefile().read().rpartition("\\n")[2]
    if not said:
        raise OSError("The model is overloaded")
    return Response(f"{said}. Yours, Acme")

checks = [Contains("Right", name="right"), Contains("Acme", name="signed")]
suite = Suite("acme", "staging", "support", checks, [Case("unused")])
"""


class Step(NamedTuple):
    name: str
    is_right: bool
    told: str
    calls: float  # for each case, if the commit changes nothing


class Model(ThreadingHTTPServer):
    """An answer depends only on the seed, the application, the case, and how often that was asked."""

    request_queue_size = 64

    def __init__(self, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Answering)
        self.seed, self.asked, self.drifted, self.failing = seed, Counter(), False, 0.0

    def answer(self, version: str, changes: list[dict], n: int) -> str:
        self.asked[version, n] += 1
        dice = Random(f"{self.seed} {version} {n} {self.asked[version, n]}")
        rate = 0.6 if 170 <= n < 190 else 0.03 if 190 <= n < CASES else 0.99
        for change in changes:
            rate = 0.99 if n in change.get("mends", ()) else 0 if n in change.get("breaks", ()) else rate
            rate *= change.get("scale", 1)
        rate *= 0.4 if self.drifted and n % 2 else 1
        return "" if dice.random() < self.failing else "Right" if dice.random() < rate else "Wrong"


class _Answering(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.wfile.write(f"\n{self.server.answer(*json.loads(self.path[1:]))}".encode())


class Week(Installation):
    """`actions` counts what the owner had to do."""

    def __init__(self, folder: Path, seed: int, stack: ExitStack) -> None:
        super().__init__(folder)
        self.model, self.actions = stack.enter_context(Model(seed)), 0
        threading.Thread(target=self.model.serve_forever, args=[0.01]).start()
        stack.callback(self.model.shutdown)
        self._env["MODEL_PORT"] = str(self.model.server_port)
        self.commit({"suite.py": SUITE})
        services = [f"127.0.0.1:{self.model.server_port}"]
        self.configure(
            file="suite.py", start=None, ready=None, cases="stored", services=services, env=["MODEL_PORT"]
        )
        self._store_cases(CASES)
        stack.enter_context(stopping(self.start_server()))
        stack.enter_context(stopping(self.start_worker()))

    def play(self) -> Iterator[Step]:
        self._begin()
        yield self._harmless("README only", "README")
        yield self._harmless("A refactoring", "helpers.py")
        yield self._change("A cheaper model", {"scale": 0.9}, 1)
        yield self._change("One case collapses", {"breaks": [7]}, 1, naming=[7])
        yield self._change("A group of eight does", {"breaks": [*range(16, 24)]}, 1, naming=range(16, 24))
        yield from self._a_gain_and_its_revert()
        unsigned = SUITE.replace(". Yours, Acme", "").replace(', Contains("Acme", name="signed")', "")
        yield self._step("A behaviour goes with its check", self.pull_request({"suite.py": unsigned}), 1)
        yield from self._a_drift()
        self._store_cases(CASES + ADDED)
        yield self._harmless("README, after new cases", "NEWS", counted=False)
        new = range(CASES, CASES + ADDED)
        yield self._change("The new cases break", {"breaks": [*new]}, 1, naming=new)
        self.model.failing = 0.01
        yield self._harmless("README, while calls fail", "NOTES")
        self.model.failing = 0
        yield from self._a_wanted_fall()

    def _begin(self) -> None:
        """The owner allows from now on, and approves a first run."""
        self.call("policy", *NAMED, "--requests", "auto")
        self._ask(self.git("rev-parse", "main"))
        self.call("promote", *NAMED, "--run", "latest", "--replacing", "none")
        self.actions += 2
        while short_of_record(read_baseline(self.stored).results):
            time.sleep(0.2)

    def _a_gain_and_its_revert(self) -> Iterator[Step]:
        gain = self.pull_request(_change({"mends": [*range(190, CASES)]}, "gain"))
        yield self._step("An improvement", gain, 0)
        yield self._step("Its merge", self.merge(gain), 0, better=True)
        yield self._step("Its revert", self.pull_request(_change({}, "gain")), 1)

    def _a_drift(self) -> Iterator[Step]:
        self.model.drifted = True
        yield self._step("The branch, in a drift", self.commit({"LICENSE": "Ours"}), 1, caution="drift")
        yield self._step("README, in a drift", self.pull_request({"README": "Hi"}), 0, caution="drift")
        broken = self.pull_request(_change({"breaks": [12]}))
        yield self._step("A case breaks in a drift", broken, 1, naming=[12])
        self.model.drifted = False
        self._ask(self.commit({"LICENSE": "Still ours"}))

    def _a_wanted_fall(self) -> Iterator[Step]:
        wanted = self.pull_request(_change({"breaks": [30, 31, 32]}, "wanted"))
        told, approved = self._ask(wanted), read_baseline(self.stored).key
        if told["exit_code"] == 1:
            key = find_key(self.stored, told["request"]["run"])
            accept_trial(self.stored, key, against=approved, consents=["worse"], by="owner", reason="Wanted")
            self.actions += 1
        self.merge(self.pull_request({"THANKS": "To all"}))
        self.git("merge", "--squash", wanted)
        told = self._ask(head := self.commit({}))
        is_baseline = read_baseline(self.stored).git_commit == head
        yield Step("An accepted fall is squashed", is_baseline and not told["exit_code"], told["sentence"], 0)

    def _harmless(self, name: str, file: str, *, counted: bool = True) -> Step:
        before = self.model.asked.total()
        step = self._step(name, self.pull_request({file: f"# {name}"}), 0)
        return step._replace(calls=(self.model.asked.total() - before) / self._cases * counted)

    def _change(self, name: str, change: dict, exit_code: int, **expected) -> Step:
        return self._step(name, self.pull_request(_change(change)), exit_code, **expected)

    def _step(self, name, commit, exit_code, *, naming=(), caution="", better=False) -> Step:
        """The cases that are named are the broken ones. Beside many, up to two may be there by chance."""
        told = self._ask(commit)
        with resolving(self.stored) as names:
            named = {int(names("case", each["token"])) for each in told["request"]["worse"]}
        facts = [
            told["exit_code"] == exit_code,
            not caution or caution in told.get("cautions", ()),
            not better or told["better_cases"],
            not naming
            or (len(named - set(naming)) <= 2 * (len(naming) > 1) and len(named) >= 0.75 * len(naming)),
        ]
        return Step(name, all(facts), f"{told['sentence']} {sorted(named)}", 0)

    def _ask(self, commit: str) -> dict:
        asking = self.start_request(commit, "--json", stdout=subprocess.PIPE)
        return json.loads(asking.communicate()[0] or "{}")

    def _store_cases(self, count: int) -> None:
        self._cases = count
        self.cases.write_text(
            json.dumps([{"id": str(n), "vars": {"n": n}, "group": f"g{n // 8}"} for n in range(count)])
        )
        self.call("cases", "import", self.cases, *NAMED)


def _change(change: dict, name: str = "proposed") -> dict[str, str]:
    return {f"changes/{name}.json": json.dumps(change)}


def play(seed: int) -> tuple[list[Step], int]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        week = Week(Path(folder), seed, stack)
        return list(week.play()), week.actions


@click.command()
@click.option(
    "--seeds", default=20, help="How many weeks to play. The test plays seed 0, and these follow it."
)
def main(seeds: int) -> None:
    with ThreadPoolExecutor(2) as pool:
        weeks = list(pool.map(play, range(1, seeds + 1)))
    steps = [step for week, _ in weeks for step in week]
    for step in (each for each in steps if not each.is_right):
        click.echo(f"Wrong: {step.name}. {step.told}")
    right = sum(step.is_right for step in steps)
    click.echo(f"{right} of {len(steps)} verdicts are right.")
    click.echo(
        f"An unchanged commit took {fmean(s.calls for s in steps if s.calls):.2f} calls for each case."
    )
    click.echo(f"The owner acted at most {max(actions for _, actions in weeks)} times in a week.")
    sys.exit(right < 0.98 * len(steps))


if __name__ == "__main__":
    main()
