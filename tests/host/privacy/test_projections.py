from dataclasses import replace

from digline.host.privacy.projections import close_baselines, project_baseline
from digline.store.baselines.baseline import BASELINES
from digline.store.runs.documents import RUNS
from tests.support.builders import approve, run_of, stored_run, verdict
from tests.support.marked import marked_run


def test_a_projected_baseline_keeps_the_number_of_answers_it_had_when_promoted(stored):
    key = approve(stored, stored_run(stored, marked_run())).key
    RUNS.file(stored, key).unlink()
    projected = project_baseline(stored)
    assert projected.promoted_at and sum(len(case.responses) for case in projected.results) == 2


def test_a_later_tenants_baseline_is_private_too_once_a_projection_was_handed_over(stored):
    approve(stored, stored_run(stored, run_of(verdict())))
    close_baselines(stored.root)
    later = replace(stored, tenant="later")
    approve(later, stored_run(later, run_of(verdict(), tenant="later")))
    assert (BASELINES.top(later) / ".gitignore").exists()
