import pytest

SUITE = """
import os, signal
from pathlib import Path
from digline.core import Contains
from digline.run import Case, Response, Suite

ANSWERS = dict(zip(["anna", "bruno\\x1b[2J", "carla"], os.environ.get("ANSWERS", "yes yes yes").split()))

def target(case):
    print("chatter from the application")
    with open("calls.log", "a") as log:
        log.write(case.id[0])
    if ANSWERS[case.id] == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if ANSWERS[case.id] == "raise":
        raise OSError("a private detail")
    return Response(ANSWERS[case.id] + " (the answer)", cost_usd=0.5)

target.config = {"provider": "p", "model": "m", "resolved_model": os.environ.get("MODEL", "m-1")}
suite = Suite(
    "acme", "test", "support",
    [Contains("yes", threshold=float(os.environ.get("THRESHOLD", 1)))],
    [Case(id, group="cards") for id in ANSWERS],
    record_responses=True,
)
"""


@pytest.fixture
def measure(cli, tmp_path, monkeypatch):
    """Writes a suite. Runs it with these answers, and returns the key."""
    (tmp_path / "suite.py").write_text(SUITE)

    def run(answers="yes yes yes", *flags, expect=0):
        monkeypatch.setenv("ANSWERS", answers)
        return cli("run", *flags, expect=expect).out.strip()

    return run


@pytest.fixture
def approved(cli, measure):
    key = measure()
    cli("promote", "--run", "latest", "--replacing", "none")
    return key
