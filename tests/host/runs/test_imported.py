"""An imported run is a run like any other, with no suite file."""

import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core.refusals import Refusal
from digline.host.runs.imported import import_run
from digline.host.runs.new_details import new_run_info
from digline.imports.inspect_logs import read_inspect
from digline.imports.promptfoo import read_promptfoo
from digline.imports.scoring import Scoring
from digline.store.base.layout import StoredSuite
from digline.store.runs.documents import read_run, run_keys
from tests.support.damage import damaged, misshapen
from tests.support.result_files import (
    graded,
    inspect_json,
    inspect_members,
    promptfoo,
    row,
    sample,
    zstandard_zip,
)


def log(**values):
    return inspect_json(*(sample(id, scores={"tone": value}) for id, value in values.items()))


def test_it_is_promoted_compared_and_projected(bring, cli):
    bring("inspect", log(Zanzibar="C", warranty="I"), "--commit", "a" * 40)
    cli("promote", "--run", "latest", "--replacing", "none")
    bring("inspect", log(Zanzibar="I", warranty="I"))
    compared = json.loads(cli("compare", "--json", "full", expect=1).out)
    assert [delta["outcome"] for delta in compared["deltas"]] == ["regressed", "unchanged"]
    assert "Zanzibar" in cli("report", "--locale", "it", expect=1).out
    projection = cli("project", "--run", "baseline").out
    assert "a" * 40 in projection and not any(word in projection for word in ("Zanzibar", "tone", "qui"))


def test_a_lower_threshold_is_a_rule_that_moved(bring, cli):
    approved = bring("inspect", log(a="C"))
    cli("promote", "--run", "latest", "--replacing", "none")
    looser = bring("inspect", log(a="C"), "--threshold", "tone=1/2")
    assert "loosened" in cli("compare").out
    promoting = ["promote", "--run", "latest", "--replacing", approved.key]
    cli(*promoting, expect=64)
    cli(*promoting, "--accepting-rules", looser.config_hash)


def test_a_scale_brings_other_values_between_0_and_1(bring):
    file = inspect_json(sample("a", scores={"stars": 4, "edits": 2, "note": "fine"}))
    run = bring("inspect", file, "--scale", "stars=1:5", "--scale", "edits=10:0", "--without", "note")
    assert [(v.name, v.score.score) for v in run.verdicts()] == [("stars", 0.75), ("edits", 0.8)]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--threshold", "tnoe=0.5"], "Choose from tone"),
        (["--threshold", "tone=0.5"], "its own threshold"),
        (["--threshold", "tone=5"], "from 0 to 1"),
        (["--threshold", "0.5"], "CHECK=VALUE"),
        (["--scale", "tone=1:1"], "CHECK=WORST:BEST"),
        (["--commit", "main"], "commit hash"),
        (["--env", ""], "--env"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(bring, flags, said):
    file = promptfoo(row("a", graded("javascript", 1, metric="tone", threshold=0.8)))
    assert said in bring("promptfoo", file, *flags, expect=64)


def test_an_erased_case_is_set_aside_and_the_command_says_so(bring, cli, tmp_path):
    bring("inspect", log(Zanzibar="C", b="C"))
    cli("erase", "--case", "Zanzibar", "--yes")
    run = bring("inspect", log(Zanzibar="C", b="C"))
    assert "erased earlier" in bring.said and [bool(case.suspended) for case in run.results] == [True, False]
    files = [path for path in (tmp_path / ".digline").rglob("*") if path.is_file()]
    assert [path for path in files if b"Zanzibar" in path.read_bytes()] == []


SAMPLES = [sample("a", epoch, scores={"tone": "C", "multi": {"a": 0.5}}) for epoch in (1, 2)]
ROWS = [row("a", graded("javascript", 0.9, passed=True, threshold=0.5), promptIdx=n) for n in (0, 0, 1)]
FUZZED = {
    "promptfoo": (read_promptfoo, misshapen(promptfoo(*ROWS)) | damaged(promptfoo(*ROWS))),
    "json": (read_inspect, misshapen(inspect_json(*SAMPLES))),
    "eval": (read_inspect, damaged(zstandard_zip(inspect_members(*SAMPLES)))),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


@pytest.mark.parametrize("kind", FUZZED)
@given(st.data())
def test_a_damaged_file_gives_a_run_that_can_be_read_or_a_refusal(folder, kind, data):
    read, files = FUZZED[kind]
    (folder / "file").write_bytes(data.draw(files))
    shutil.rmtree(folder / ".digline", ignore_errors=True)
    stored = StoredSuite(folder, "acme", "support")
    with suppress(Refusal):
        import_run(stored, folder / "file", read, Scoring(), info=new_run_info("import"), environment="test")
    assert all(read_run(stored, key).results for key in run_keys(stored))


def test_after_an_import_that_was_refused_the_one_before_is_not_gated(bring, cli, tmp_path):
    bring("inspect", log(warranty="C"))
    cli("promote", "--run", "latest", "--replacing", "none")
    bring("inspect", b"not a log", expect=64)
    assert "last attempt" in cli("compare", expect=64).err
