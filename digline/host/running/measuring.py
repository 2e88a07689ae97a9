"""Making a run and storing it: by calling the target, or from another run's answers."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import asdict

from digline.core.cases import Case
from digline.core.checks.budgets import CostBudget
from digline.core.document.parts import CaseNote
from digline.core.document.run import Run
from digline.core.perimeter.markers import erased_token
from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.host.clock import timestamp
from digline.host.judging import find_run
from digline.host.loading.suites import no_target
from digline.host.running.erased import without_erased
from digline.host.running.resuming import header_of, pick_up, unfinished_key
from digline.host.running.services import Services
from digline.host.running.sources import SourceWatch
from digline.host.workspace import Checkout
from digline.run import replay
from digline.run.answers import Caller
from digline.run.execution import assemble, run_cases
from digline.run.plan import CallPlan, planned_calls
from digline.run.recording import as_text
from digline.run.setup import read_files, target_config
from digline.run.spending import run_usage
from digline.run.suite import Suite
from digline.store import journal
from digline.store.case_notes import write_case_notes
from digline.store.layout import StoredSuite
from digline.store.runs import write_run
from digline.targets.prompted import ProviderTarget
from digline.targets.retrying import may_clear, with_retries


def run_suite(
    checkout: Checkout,
    *,
    metadata: Mapping[str, object] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    resume: str | None = None,
    keep_errors: bool = False,
    created_at: str | None = None,
    on_plan: Callable[[CallPlan], None] = lambda plan: None,
    on_progress: Callable[[int], None] = lambda finished: None,
) -> Run:
    """`resume` is the key of an interrupted run, or `latest`. `on_plan` is called before any spending."""
    stored, target = checkout.stored, checkout.loaded.target
    if target is None:
        raise no_target(checkout.source)
    files = read_files(checkout.suite, target, folder=checkout.loaded.folder, root=checkout.root)
    header = header_of(checkout, files, created_at or timestamp(), metadata or {})
    key = header.key if resume is None else unfinished_key(stored, resume)

    with (
        without_erased(stored, checkout.suite) as suite,
        Caller(target, timeout) as call,
        Services(suite, target).prepared(call.settle) as services,
        journal.holding(stored, key),
    ):
        progress = journal.begin(stored, header) if resume is None else pick_up(checkout, key, header)
        kept = {id: case for id, case in progress.results.items() if keep_errors or not case.errored}
        results = {case.id: kept[case.id] for case in suite.cases if case.id in kept}
        if resume is not None:
            progress.add_resumption(timestamp(), done=len(results), total=len(suite.cases))
        services.expect(progress.reported)
        sources = SourceWatch(checkout.root, checkout.loaded.folder)
        progress.add_setup(services.reported(), sources.newly_imported())
        on_plan(planned_calls(suite, done=results))

        at_once = jobs or getattr(target, "DEFAULT_JOBS", 1)
        with (
            closing(run_cases(suite, _patient(call, retries), done=results, jobs=at_once)) as each,
        ):
            for result, on_target, on_judges in each:
                results[result.case_id] = result
                progress.add_setup(services.reported(), sources.newly_imported())
                progress.add_case(result, on_target, on_judges)
                on_progress(progress.done)

        run = assemble(
            suite,
            results,
            created_at=progress.header.created_at,
            git_commit=checkout.git_commit,
            metadata=progress.header.metadata | header.metadata,
            modules_unchecked=checkout.loaded.modules_unchecked,
            artifacts=files.artifacts,
            pinned=files.pinned,
            target_config=target_config(target),
            resumed_at=progress.resumed_at,
            # From the journal: calls that were made again were paid for twice.
            usage=run_usage(suite, progress.spent, progress.spent_on_judges),
        )
        _store(stored, suite, run)
        journal.discard(stored, key)
    return run


def rejudge_run(
    checkout: Checkout, reference: str, *, metadata: Mapping[str, object], judge_samples: int, jobs: int = 1
) -> Run:
    with without_erased(checkout.stored, checkout.suite) as suite, Services(suite).prepared():
        source = find_run(checkout.stored, reference)
        _require_same_prices(suite, checkout.loaded.target, source)
        run = replay.rejudge(
            suite,
            source,
            created_at=timestamp(),
            git_commit=checkout.git_commit,
            run_metadata=metadata,
            modules_unchecked=checkout.loaded.modules_unchecked,
            judge_samples=judge_samples,
            jobs=jobs,
        )
        _store(checkout.stored, suite, run)
    return run


def _require_same_prices(suite: Suite, target: object, source: Run) -> None:
    """The recorded costs are at the prices of their day."""
    if not (isinstance(target, ProviderTarget) and any(isinstance(c, CostBudget) for c in suite.assertions)):
        return
    rates = asdict(target.chat.pricing) if target.chat.pricing else {}
    if any(source.target_config.values.get(name) != rate for name, rate in rates.items()):
        raise Refusal(say("The target's prices changed since that run."), say("Run the suite again."))


def _patient(call: Caller, retries: int) -> Callable[[Case], object]:
    if not retries:
        return call
    return lambda case: with_retries(lambda: call(case), retries, may_clear)[0]


def _store(stored: StoredSuite, suite: Suite, run: Run) -> None:
    notes = {
        case.id: CaseNote(case.group, None if case.expected is None else as_text(case.expected))
        for case in suite.cases
        if (case.group or case.expected is not None) and erased_token(case.id) is None
    }
    write_case_notes(stored, run.key, notes)  # first, so that no reader finds the run without them
    write_run(stored, run)
