"""`adopt` and `gate`."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace

import pytest
from hypothesis import given

from digline.core import project, run_to_json
from digline.store.baselines.baseline import BASELINES
from digline.store.name_table import minting
from digline.store.runs.documents import RUNS
from tests.support.builders import Table, day, head
from tests.support.marked import MARKER, marked_run
from tests.support.parties import BY_GROUP, SUITE
from tests.support.strategies import runs


def written(path, run, encoding="utf-8"):
    path.write_text(run_to_json(run), encoding)
    return path


@pytest.fixture
def carried(tmp_path):
    table = Table()
    return lambda name, run, **options: written(tmp_path / name, project(run, table), **options)


def approved(run):
    return replace(run, promoted_at=day(9))


@given(runs(), runs())
def test_it_gates_as_compare_does_on_the_clear_documents(cli, stored, tmp_path, run, baseline):
    shutil.rmtree(tmp_path / ".digline", ignore_errors=True)
    run, baseline = replace(run, created_at=day(2)), approved(baseline.without_responses())
    for path, document in ((RUNS.file(stored, run.key), run), (BASELINES.file(stored), baseline)):
        path.parent.mkdir(parents=True)
        written(path, document)
    with minting(stored) as mint:
        files = [
            written(tmp_path / f"{n}.json", project(each, mint)) for n, each in enumerate((run, baseline))
        ]
    code = head(run, baseline).exit_code
    clear = json.loads(cli("compare", "--json", expect=code).out)
    found = json.loads(cli("gate", files[0], "--baseline", files[1], "--json", expect=code).out)
    aside = {"sentence", "note", "reasons_available", "artifacts_changed", "findings"}
    assert {k: found[k] for k in clear.keys() - aside} == {k: clear[k] for k in clear.keys() - aside}


def test_projections_from_different_tables_are_refused(cli, carried, tmp_path):
    cli("adopt", carried("baseline.json", approved(marked_run())))
    worse = written(tmp_path / "run.json", project(marked_run((0.1, 0.2), on=2), Table()))
    assert "different name tables" in cli("gate", worse, expect=64).err
    other = written(tmp_path / "other.json", project(approved(marked_run()), Table()))
    assert "another name table" in cli("adopt", other).err


def test_only_a_projection_is_read_and_only_an_approved_one_is_a_reference(cli, carried, tmp_path):
    run, baseline = carried("run.json", marked_run()), carried("baseline.json", approved(marked_run()))
    clear = written(tmp_path / "clear.json", approved(marked_run()))
    forged, broken = tmp_path / "forged.json", tmp_path / "broken.json"
    forged.write_text(clear.read_text().replace('"projected": false', '"projected": true'))
    broken.write_text(clear.read_text().replace('"tenant"', f'"{MARKER}": 1, "tenant"'))
    for file in (clear, forged, broken):
        for command in (
            ["adopt", file],
            ["gate", file, "--baseline", baseline],
            ["gate", run, "--baseline", file],
        ):
            said = cli(*command, expect=64).err
            assert file.name in said and MARKER not in said
    assert "nobody approved" in cli("adopt", run, expect=64).err
    assert "nobody approved" in cli("gate", run, "--baseline", run, expect=64).err
    assert "digline pull" in cli("gate", run, expect=64).err
    cli("gate", "absent.json", expect=64)
    assert not (tmp_path / ".digline").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_projection_saved_on_windows_gates(cli, carried, encoding):
    cli("adopt", carried("baseline.json", approved(marked_run()), encoding=encoding))
    cli("gate", carried("run.json", marked_run((0.1, 0.2), on=2), encoding=encoding), expect=1)


def test_a_projection_shows_whether_a_pinned_file_changed_and_what_is_unknown_does_not_pass(cli, carried):
    cli("adopt", carried("baseline.json", approved(marked_run())))
    cli("gate", same := carried("run.json", marked_run(on=2)))
    document = json.loads(same.read_text())
    same.write_text(
        json.dumps(document | {"artifacts": {p: {"withheld": True} for p in document["artifacts"]}})
    )
    assert json.loads(cli("gate", same, "--json", expect=2).out)["unjudged_causes"] == ["pinned_unchecked"]
    edited = carried("run.json", marked_run(on=2, text="edited"))
    assert json.loads(cli("gate", edited, "--json", expect=2).out)["unjudged_causes"] == ["pinned_drifted"]
    cli("gate", carried("run.json", marked_run(on=2, calibration_score=0.95)), expect=2)


def test_the_run_must_be_of_the_commit_and_the_suite_that_were_named(parties):
    parties.approve_and_adopt()
    measured, run = parties.git("rev-parse", "HEAD"), parties.carry(parties.measure())
    for named in (measured, measured[:7].upper(), "HEAD"):
        parties.house("gate", run, "--commit", named)
    for named in (parties.commit(), "HEAD", "", measured[:2]):
        assert "was measured on" in parties.house("gate", run, "--commit", named, expect=64).err
    parties.house("gate", run, "--tenant", "another", expect=64)
    (parties.repository / "other.toml").write_text(SUITE.replace("support", "billing"))
    assert "not of acme/billing" in parties.house("gate", run, "--suite", "other.toml", expect=64).err
    parties.git("pull", "--ff-only", at=parties.clone)
    with chdir(parties.clone):
        rejudged = parties.carry(
            parties.owner("rejudge", "--run", "latest", "--cases", parties.cases).out.strip()
        )
    assert "old answers" in parties.house("gate", rejudged, "--commit", "HEAD", expect=64).err
    (parties.clone / "notes.txt").touch()
    dirty = parties.carry(parties.measure())
    assert "uncommitted" in parties.house("gate", dirty, "--commit", "HEAD", expect=64).err


def test_promoting_and_then_projecting_keeps_the_number_of_answers(cli, parties):
    parties.approve_and_adopt()
    next(parties.store.glob(".digline/acme/runs/support/*.json")).unlink()
    assert "responses" not in (parties.store / ".digline/acme/baselines/support.json").read_text()
    projected = json.loads(parties.carry("baseline").read_text())
    assert [case["responses"] for case in projected["results"]] == [[{"withheld": True}]] * 2


def test_the_owners_commands_in_the_clone_need_its_cases_only_for_groups(cli, parties, monkeypatch):
    parties.commit({"suite.toml": SUITE + BY_GROUP})
    promote = ("promote", "--run", parties.measure(), "--replacing", "none")
    monkeypatch.chdir(parties.clone)
    assert "cases.json" in parties.owner(*promote, expect=64).err
    parties.owner(*promote, "--cases", parties.cases)
    parties.owner("compare")
