import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from digline.clock import timestamp
from digline.host.activity import Actor
from digline.host.cases.answer_reviews import review_answer
from digline.store.baselines.baseline import BASELINES
from digline.store.requests.folders import SCRATCH
from digline.store.requests.worker_state import serve_only
from digline.store.runs.documents import RUNS, read_run
from digline.store.runs.journal_area import JOURNALS, REQUEST_JOURNALS
from digline.store.threads.check_names import write_released_names
from tests.support.builders import DIGLINE
from tests.support.marked import receipt_marked, request_marked, talk_marked

SUITE = """
import os, signal, time
from pathlib import Path
from digline.core import Accuracy, Contains
from digline.run import Case, Response, Suite

PEOPLE = {"anna": "Anna Verdi", "ottavia-17": "Ottavia Quaglia", "zeno": "Zeno Neri"}

class Polite(Contains):
    def __call__(self, inputs):
        from dataclasses import replace
        verdict = super().__call__(inputs)
        said = {"said": inputs.output, "length": len(inputs.output)}
        return replace(verdict, reason=inputs.output, score=replace(verdict.score, metadata=said))

def target(case):
    name = case.vars["name"]
    with open("asked.log", "a") as log:
        print(case.id, file=log)
    if os.environ.get("DIE_AT") == case.id:
        os.kill(os.getpid(), signal.SIGKILL)
    while os.environ.get("HOLD_AT") == case.id and not Path("go").exists():
        time.sleep(0.02)
    mood = "no" if case.id in os.environ.get("RUDE", "") else "yes"
    return Response(f"{mood}, {name}", input=f"I am {name}", context=[f"{name} is a customer"])

suite = Suite(
    "acme", "test", os.environ.get("SUITE", "support"), [Polite("yes", name="polite")],
    [Case(id, {"name": name}, f"Dear {name}", label="positive", group=id[0]) for id, name in PEOPLE.items()],
    run_assertions=[Accuracy("polite", threshold=0.5, tolerance=0.0, by_group=True)],
    record_responses=True,
)
"""


@pytest.fixture
def person():
    """How the store spells her name."""
    return "Ottavia Quaglia"


@pytest.fixture
def run(cli, tmp_path, monkeypatch, person):
    (tmp_path / "suite.py").write_text(SUITE.replace('"Ottavia Quaglia"', ascii(person)))

    def call(*flags, rude=""):
        monkeypatch.setenv("RUDE", rude)
        return cli("run", *flags).out.strip()

    return call


def killed_at_zeno(command):
    killed = subprocess.run([DIGLINE, command], env=os.environ | {"DIE_AT": "zeno"}, capture_output=True)
    assert killed.returncode < 0


@pytest.fixture
def lived_in(cli, run, stored, person):
    """A store in which Ottavia is everywhere that a case can be. Returns the keys of its finished runs."""
    first = run()
    cli(
        "promote",
        "--run",
        first,
        "--replacing",
        "none",
        "--reason",
        "ottavia-17 is served well",
        "--no-measure",
    )
    killed_at_zeno("measure")
    RUNS.file(stored, first).unlink()  # so that the next promotion keeps this baseline as the only copy
    second = run(rude="zeno")
    cli("promote", "--run", second, "--replacing", first, "--reason", "Zeno can wait")
    killed_at_zeno("run")
    with next(JOURNALS.folder(stored).iterdir()).open("a") as journal:
        journal.write('{"case":{"case_id":"ottavia-17","resp')
    stopped = REQUEST_JOURNALS.file(stored, "0123456789ab")
    stopped.parent.mkdir(parents=True)
    journal = next(JOURNALS.folder(stored).iterdir()).read_bytes()
    hers, whole = b'"case_id":"ottavia-17"', b',"whole":%b}\n' % json.dumps({"responses": [person]}).encode()
    lines = (
        line[:-2] + whole if hers in line and line[-1:] == b"\n" else line
        for line in journal.splitlines(True)
    )
    stopped.write_bytes(b"".join(lines))
    assert whole in stopped.read_bytes()
    Path("down.py").write_text(f"raise OSError({f'no answer for {person}'!a})")
    cli("run", "--target", "down.py", expect=64)
    third = run("--label", "For " + person.replace("\n", " "), rude="ottavia-17 zeno")
    cli("register", "--run", third, "--disposition", "rejected", "--reason", f"Rude to {person}")
    rejudged = cli("rejudge", "--run", third).out.strip()
    Path("people.csv").write_text(f'id,name\nanna,Anna Verdi\nottavia-17,"{person}"\n', "utf-8")
    cli("cases", "import", "people.csv", "--reason", f"{person} wrote in")
    Path("people.csv").write_text(f'id,name,expected\nottavia-17,"{person}","Dear {person}"\n', "utf-8")
    cli("cases", "import", "people.csv")
    for case in read_run(stored, third).results:
        review_answer(
            stored, third, case, 0, "wrong", remark=f"As for {person}", actor=Actor(stored.root, "ed")
        )
    request_marked(stored, replace(read_run(stored, third), created_at=timestamp()), person)
    talk_marked(stored, third, "ottavia-17", person)
    write_released_names(stored, {"A" * 22: f"polite to {person}"})
    receipt_marked(stored, person)
    serve_only(stored.root, {})
    SCRATCH.write(stored, person.encode(), "left-by-a-kill")
    for leftover in (RUNS.folder(stored) / ".writing-1~x", BASELINES.top(stored) / ".writing-x"):
        leftover.write_bytes(RUNS.file(stored, third).read_bytes())
    cli("project", "--out", "baseline.json")
    cli("list")
    return second, third, rejudged
