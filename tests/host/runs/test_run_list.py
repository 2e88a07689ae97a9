import pytest

from digline.core.gate.judgement import Judgement
from digline.host.runs.lookup import judge_run
from digline.host.runs.run_list import list_runs
from digline.store.baselines.baseline import BASELINES, read_baseline
from digline.store.cache.disk import CACHE
from digline.store.runs.documents import RUNS


def newest(stored):
    return list_runs(stored, historical=True).newest


def test_a_page_gets_evidence_that_is_worked_out_once_and_kept_without_names(rerun, stored, monkeypatch):
    key = rerun(1, SKILL=0.3)
    verdict = newest(stored).verdict
    assert verdict == judge_run(stored, key).verdict and verdict.fell
    monkeypatch.delattr(Judgement, "of")
    assert newest(stored).verdict == verdict
    kept = b"".join(path.read_bytes() for path in CACHE.files(stored))
    assert kept and not any(name in kept for name in (b"person", b"agrees", b"cards"))


def test_a_promotion_changes_the_evidence(cli, rerun, stored):
    poor, key = rerun(1, SKILL=0.3), rerun(2, SKILL=0.3)
    assert newest(stored).verdict.fell
    cli("promote", "--run", poor, "--replacing", read_baseline(stored).key)
    assert not newest(stored).verdict.fell
    RUNS.file(stored, key).write_text("{")
    assert newest(stored).damaged


@pytest.mark.parametrize("fault", ["lost", "damaged"])
def test_a_baseline_that_cannot_be_read_is_part_of_the_verdict(cli, rerun, stored, fault):
    rerun(0)
    assert newest(stored).verdict.exit_code == 0
    if fault == "lost":
        BASELINES.file(stored).unlink()
        assert "its file is missing" in cli("explain", expect=2).out
    else:
        BASELINES.file(stored).write_text("{")
    verdict = newest(stored).verdict
    assert (verdict.exit_code, verdict.unjudged_causes, verdict.tally) == (2, [f"baseline_{fault}"], None)
