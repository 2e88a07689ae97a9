"""A suite whose model is wrong by chance, for the front ends of the gate."""

import pytest

HOSTILE = "@team <b>`x`</b> [a](http://b) \x1b\ufffe"

SUITE = f"""
import os, random
from digline.core import Accuracy, Contains
from digline.run import Case, Response, Suite

ids = [{HOSTILE!r}, *(f"person-{{n}}" for n in range(15))]
chance = random.Random(os.environ.get("SEED"))

def target(case):
    if os.environ.get("RAISE") == case.id:
        raise OSError("a private detail")
    right = chance.random() < float(os.environ.get("SKILL", 0.8))
    return Response("yes (the answer)" if right else "no", input=os.environ.get("PROMPT", "?"))

target.config = {{"provider": "p", "model": os.environ.get("MODEL", "m")}}
suite = Suite(
    "acme", "test", "support",
    [Contains("yes", name="agrees", threshold=float(os.environ.get("THRESHOLD", 0.5)))],
    [Case(id, label="positive", group="cards") for id in ids],
    run_assertions=[Accuracy("agrees", 0.5, 0, by_group=True)],
    samples=5, min_agreement="3/5", record_responses=True,
)
"""


@pytest.fixture
def rerun(cli, tmp_path, monkeypatch):
    """Approves a first run. Then makes another with each call, under these variables, and returns its key."""
    (tmp_path / "suite.py").write_text(SUITE)

    def run(seed, **variables):
        with monkeypatch.context() as patch:
            for name, value in {"SEED": seed, **variables}.items():
                patch.setenv(name, str(value))
            return cli("run").out.strip()

    run(0)
    cli("promote", "--run", "latest", "--replacing", "none")
    return run
