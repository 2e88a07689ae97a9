import shutil

from digline.core.gate.judgement import Judgement
from digline.host.runs.evidence import stored_evidence
from digline.host.runs.lookup import judge_run
from digline.store.baselines import BASELINES
from digline.store.index.cache import INDEX
from digline.store.runs import RUNS


def test_it_is_worked_out_once_and_kept_without_names(rerun, stored, monkeypatch):
    key = rerun(1, SKILL=0.3)
    summary = stored_evidence(stored, key)
    assert summary == judge_run(stored, key).evidence_summary() and summary.finding == "real_fall"
    monkeypatch.delattr(Judgement, "of")
    monkeypatch.delattr(Judgement, "weighed")
    assert stored_evidence(stored, key) == summary
    kept = (INDEX.folder(stored) / "evidence.sqlite").read_bytes()
    assert not any(name in kept for name in (b"person", b"agrees", b"cards"))


def test_a_promotion_changes_it_and_a_stale_judgement_is_not_kept(cli, rerun, stored):
    poor, key = rerun(1, SKILL=0.3), rerun(2, SKILL=0.3)
    earlier = judge_run(stored, key)
    assert stored_evidence(stored, key, earlier).finding == "real_fall"
    cli("promote", "--run", poor, "--replacing", earlier.baseline.key)
    assert stored_evidence(stored, key, earlier).finding == "real_fall"
    assert stored_evidence(stored, key).finding == "chance"
    assert stored_evidence(stored, poor) is None


def test_there_is_none_of_what_cannot_be_read(rerun, stored):
    key, other = rerun(1), rerun(2)
    assert stored_evidence(stored, key) and stored_evidence(stored, other)
    RUNS.file(stored, key).write_text("{")
    assert stored_evidence(stored, key) is None and stored_evidence(stored, "../nope") is None
    shutil.copy(RUNS.file(stored, key), BASELINES.file(stored))
    assert stored_evidence(stored, other) is None
