"""Asking a finished run's cases again on this machine: for the baseline's record, or to settle a doubt."""

from collections.abc import Callable
from dataclasses import replace

from digline.core.answers import later_answers, short_of_record
from digline.core.document.run import Run
from digline.core.evidence.deciding import most_later_answers
from digline.core.gate.judgement import Judgement
from digline.core.phrases import Phrase, say
from digline.core.policy import NO_OVERRIDES, Overrides, Policy
from digline.core.refusals import Refusal, unless_refused
from digline.core.scores import Scored, Scores
from digline.host.runs.lookup import LATEST, find_key, judge_run, require_baseline
from digline.host.runs.records import keep_record
from digline.host.runs.resume import require_same_system
from digline.host.runs.runner import recording, without_erased
from digline.host.runs.services import Services
from digline.host.suites.checkout import Checkout
from digline.host.suites.loader import no_target
from digline.run.extending import extended, going_on, scores_of
from digline.run.loop import measure
from digline.run.suite import Suite
from digline.run.system_under_test import target_config
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import BASELINES
from digline.store.baselines.policies import read_policies
from digline.store.runs import journal
from digline.store.runs.documents import read_run
from digline.store.runs.journal_area import LATER_JOURNALS, unfinished_keys
from digline.store.runs.saving import save_later_answers

Progress = Callable[[int], None]


def _ignore(count: int) -> None:
    pass


def make_record(
    checkout: Checkout,
    *,
    jobs: int | None = None,
    on_plan: Progress = _ignore,
    on_progress: Progress = _ignore,
) -> Run:
    """Ask the approved system for the answers that the baseline lacks. `on_plan` is told how many, first."""
    stored = checkout.stored
    with without_erased(stored, replace(checkout.suite, record_responses=False)) as suite:
        baseline = require_baseline(stored)
        with journal.holding(stored, baseline.key):
            scores = _ask(checkout, suite, baseline, None, Policy(), jobs, on_plan, on_progress)
            try:
                return keep_record(stored, baseline, extended(baseline, scores))
            finally:
                LATER_JOURNALS.remove_run(stored, baseline.key)


def settle(
    checkout: Checkout, key: str, policy: Policy, *, jobs: int | None = None, on_progress: Progress = _ignore
) -> Run:
    """Ask again wherever a stored run is in doubt against the present baseline."""
    stored = checkout.stored
    with without_erased(stored, recording(checkout)) as suite, journal.holding(stored, key):
        run, baseline = read_run(stored, key), require_baseline(stored)
        scores = _ask(checkout, suite, run, baseline, policy, jobs, _ignore, on_progress)
        run = save_later_answers(stored, extended(run, scores), scores.passages)
        LATER_JOURNALS.remove_run(stored, key)
        return run


def _ask(
    checkout: Checkout,
    suite: Suite,
    run: Run,
    baseline: Run | None,
    policy: Policy,
    jobs: int | None,
    on_plan: Progress,
    on_progress: Progress,
) -> Scores:
    if (target := checkout.loaded.target) is None:
        raise no_target(checkout.source)
    require_same_system(checkout, run)
    had = sum(map(later_answers, run.results))
    progress = journal.of_later_answers(checkout.stored, run, had, scores_of(run))
    on_plan(sum(short_of_record(progress.scores.results.values()).values()))
    with Services(suite, target).prepared(checkout.git_commit) as services:
        steps = services.steps(policy, baseline, settled=run.results)

        def note(scored: Scored) -> None:
            services.require_sound(scored)
            progress.add_case(scored)
            on_progress(len(progress.scores.on_target))

        steps = going_on(steps, suite, run, to_record=baseline is None)
        measure(suite, *steps, scores=progress.scores, jobs=jobs or services.default_jobs, on_scored=note)
        # A service says which model it is only by answering.
        if progress.scores.on_target and services.reported() and target_config(target) != run.target_config:
            LATER_JOURNALS.remove_run(checkout.stored, run.key)
            raise Refusal(
                say("Another model answered than in that run, so these answers were discarded."),
                say("Run the suite again."),
            )
    return progress.scores


def run_in_doubt(stored: StoredSuite, reference: str, overrides: Overrides) -> Judgement | None:
    """The finished run that `--resume` means, if none is unfinished and that one's verdict is undecided."""
    if any(reference == LATEST or key.startswith(reference) for key in unfinished_keys(stored)):
        return None
    judgement = unless_refused(lambda: judge_run(stored, find_key(stored, reference), overrides), [])
    return judgement if judgement and "undecided" in judgement.verdict.unjudged_causes else None


def bound_in_words(checkout: Checkout, overrides: Overrides = NO_OVERRIDES) -> list[Phrase]:
    """What a run may spend beyond its plan, if it can ask again."""
    suite, policy = checkout.suite, overrides.applied_to(read_policies(checkout.stored).present)
    if policy.gate == "rules" or not BASELINES.file(checkout.stored).exists():
        return []
    most = most_later_answers(len(suite.cases), suite.samples, policy)
    return [say("Where it is in doubt it asks again, for at most {n} more answers.", n=most)] if most else []
