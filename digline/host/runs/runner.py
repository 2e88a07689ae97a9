"""Making a run and storing it: by calling the target, or from another run's answers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from itertools import count

from msgspec import structs

from digline.clock import timestamp
from digline.core.checks.budgets import CostBudget
from digline.core.document.run import Run
from digline.core.identity import canonical
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides
from digline.core.refusals import Refusal, unless_refused
from digline.core.run_details import Details, RunInfo
from digline.core.scores import Scored
from digline.host.runs.lookup import LATEST, find_run, key_to_gate
from digline.host.runs.new_details import details_of, new_run_info
from digline.host.runs.placeholders import with_placeholders
from digline.host.runs.refused import noting_refusal, suite_last_run_from
from digline.host.runs.resume import SourceWatch, header_of, pick_up, system_of, unfinished_key
from digline.host.runs.services import Services
from digline.host.suites.case_sources import OWN_CASES, CaseChoice
from digline.host.suites.checkout import Checkout, SuiteOptions, open_checkout, source_from_root, suite_named
from digline.host.suites.loader import no_target
from digline.run import replay
from digline.run.execution import assemble
from digline.run.fingerprints import suite_fingerprints
from digline.run.loop import measure
from digline.run.plan import CallPlan, planned_calls
from digline.run.suite import Suite
from digline.run.system_under_test import read_files, target_config
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.policies import read_policies
from digline.store.erasure.guards import writing_run
from digline.store.runs import journal
from digline.store.runs.details import RunDetails, write_details
from digline.store.runs.documents import is_trial
from digline.store.runs.saving import save_run
from digline.targets.http import HttpTarget
from digline.targets.provider_target import ProviderTarget


def checkout_to_run(
    options: SuiteOptions,
    *,
    target: str | None = None,
    cases: CaseChoice = OWN_CASES,
    resume: str | None = None,
) -> Checkout:
    """If the suite does not load, that is recorded, so that its last run does not pass for this one."""
    source = source_from_root(suite_named(options), options.root)
    loading = noting_refusal(lambda: suite_last_run_from(options, source), "not_loaded")
    if resume is not None:
        cases = replace(cases, resume="" if resume == LATEST else resume)
    return open_checkout(options, target=target, cases=cases, loading=loading)


def run_suite(
    checkout: Checkout,
    *,
    info: RunInfo | None = None,
    metadata: Mapping[str, object] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    resume: str | None = None,
    keep_errors: bool = False,
    created_at: str | None = None,
    overrides: Overrides = NO_OVERRIDES,
    on_plan: Callable[[CallPlan], None] = lambda plan: None,
    on_progress: Callable[[int, int], None] = lambda finished, again: None,
) -> Run:
    """`resume` is the key of an interrupted run, or `latest`. `on_plan` is called before any spending.

    `on_progress` is told how many cases are done, and how many answers were asked for again.
    """
    stored, target, info = checkout.stored, checkout.loaded.target, info or new_run_info("run")
    key = None if resume is None else unfinished_key(stored, resume)
    with ExitStack() as stack:
        # From the journal on, and in any resumption, the unfinished run is what holds `latest` back.
        with noting_refusal(lambda: None if key else stored, "not_started"):
            if target is None:
                raise no_target(checkout.source)
            files = read_files(checkout.suite, target, folder=checkout.loaded.folder, root=checkout.root)
            header = header_of(checkout, files, created_at or timestamp(), metadata or {})
            suite = stack.enter_context(without_erased(stored, recording(checkout)))
            policy = overrides.for_one_call(read_policies(stored).present)
            # A damaged baseline is for the gate to report. The run is worth making all the same.
            baseline = (
                unless_refused(lambda: read_baseline(stored), []) if policy.gate == "evidence" else None
            )
            details = _details_of(suite)
            services = Services(suite, target, timeout=timeout, retries=retries)
            stack.enter_context(services.prepared(checkout.git_commit))
            stack.enter_context(journal.holding(stored, key or header.key))
            progress = pick_up(checkout, key, header) if key else journal.begin(stored, header)
        key, scores = progress.header.key, progress.scores
        info = _begun(checkout, key, info)
        if resume is not None:
            scores.passages = RunDetails(stored, key).passages() | scores.passages  # as release 0.1 kept them
            done = (scores.results[case.id] for case in suite.cases if case.id in scores.results)
            scores.keep_only([each.case_id for each in done if keep_errors or not each.errored])
            progress.add_resumption(timestamp(), total=len(suite.cases))
        services.expect(progress.reported)
        sources = SourceWatch(checkout.root, checkout.loaded.folder)
        progress.add_setup(services.reported(), sources.newly_imported())
        on_plan(planned_calls(suite, done=scores.results))

        again = count()

        def note(scored: Scored) -> None:
            services.require_sound(scored)
            progress.add_setup(services.reported(), sources.newly_imported())
            progress.add_case(scored)
            on_progress(progress.done, next(again) + 1 if scored.later else 0)
            if scored.result.errored and not keep_errors:
                services.require_access()

        jobs = jobs or services.default_jobs
        measure(suite, *services.steps(policy, baseline), scores=scores, jobs=jobs, on_scored=note)
        info = structs.replace(info, system=system_of(header), sources=progress.sources)
        run = assemble(
            suite,
            scores,
            files,
            created_at=progress.header.created_at,
            git_commit=checkout.git_commit,
            metadata=progress.header.metadata | header.metadata,
            modules_unchecked=checkout.loaded.modules_unchecked,
            target_config=target_config(target),
            resumed_at=progress.resumed_at,
        )
        return save_run(stored, run, details.finished(_finished(info, created_at), scores.passages))


def rejudge_run(
    checkout: Checkout,
    reference: str,
    *,
    info: RunInfo,
    metadata: Mapping[str, object],
    judge_samples: int,
    jobs: int = 1,
) -> Run:
    with without_erased(checkout.stored, recording(checkout)) as suite, Services(suite).prepared():
        source = find_run(checkout.stored, key_to_gate(checkout.stored, reference))
        if is_trial(checkout.stored, source.key):  # the new run would be `latest`
            raise Refusal(say("A trial cannot be judged again."), say("Name a run of the branch."))
        _require_same_prices(suite, checkout.loaded.target, source)
        details = _details_of(suite)
        passages = RunDetails(checkout.stored, source.key).passages(
            [c.id for c in suite.cases if not c.suspended]
        )
        run = replay.rejudge(
            suite,
            source,
            passages,
            created_at=timestamp(),
            git_commit=checkout.git_commit,
            metadata=canonical(metadata),
            modules_unchecked=checkout.loaded.modules_unchecked,
            judge_samples=judge_samples,
            jobs=jobs,
        )
        info = structs.replace(
            info,
            source=source_from_root(checkout.source, checkout.root),
            cases_version=checkout.cases_version,
        )
        return save_run(checkout.stored, run, details.finished(_finished(info), passages))


def recording(checkout: Checkout) -> Suite:
    """Answers to stored cases are kept by default: nobody can decide without reading them."""
    suite = checkout.suite
    return (
        replace(suite, record_responses=True)
        if suite.record_responses is None and checkout.cases_version
        else suite
    )


def _details_of(suite: Suite) -> Details:
    return details_of(suite.cases, suite_fingerprints(suite), with_answers=bool(suite.record_responses))


def _begun(checkout: Checkout, key: str, info: RunInfo) -> RunInfo:
    """Written now, so that a run which is resumed keeps its label."""
    earlier, loaded = RunDetails(checkout.stored, key).whole(), checkout.loaded
    info = structs.replace(
        info,
        label=info.label or (earlier.info.label if earlier.info else ""),
        source=source_from_root(checkout.source, checkout.root),
        commit_tied=loaded.target.commit_path is not None
        if isinstance(loaded.target, HttpTarget)
        else loaded.modules_unchecked == (),
        cases_version=checkout.cases_version,
    )
    write_details(checkout.stored, key, replace(earlier, info=info))
    return info


def _finished(info: RunInfo, dated: str | None = None) -> RunInfo:
    """A run that its caller dates began and ended then."""
    return structs.replace(info, started_at=dated or info.started_at, finished_at=dated or timestamp())


def _require_same_prices(suite: Suite, target: object, source: Run) -> None:
    """The recorded costs are at the prices of their day."""
    if not (isinstance(target, ProviderTarget) and any(isinstance(c, CostBudget) for c in suite.assertions)):
        return
    rates = asdict(target.chat.pricing) if target.chat.pricing else {}
    if any(source.target_config.values.get(name) != rate for name, rate in rates.items()):
        raise Refusal(say("The target's prices changed since that run."), say("Run the suite again."))


@contextmanager
def without_erased(stored: StoredSuite, suite: Suite) -> Iterator[Suite]:
    """Make and store the run inside this block: an erasure waits for its end."""
    with writing_run(stored) as erased:
        yield replace(suite, cases=with_placeholders(suite.cases, erased)) if erased.tokens else suite
