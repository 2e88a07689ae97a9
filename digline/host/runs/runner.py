"""Making a run and storing it: by calling the target, or from another run's answers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, replace

from digline.core.cases import Case
from digline.core.checks.budgets import CostBudget
from digline.core.document.parts import CaseNote
from digline.core.document.run import Run
from digline.core.perimeter.erased_cases import ERASED, erased_token, marker_for
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.clock import timestamp
from digline.host.runs.lookup import find_run
from digline.host.runs.resume import SourceWatch, header_of, pick_up, unfinished_key
from digline.host.runs.services import Services
from digline.host.suites.checkout import Checkout
from digline.host.suites.loader import no_target
from digline.run import replay
from digline.run.calls import Caller
from digline.run.execution import assemble, run_cases
from digline.run.plan import CallPlan, planned_calls
from digline.run.responses import as_text
from digline.run.suite import Suite
from digline.run.system_under_test import read_files, target_config
from digline.run.totals import run_usage
from digline.store import journal
from digline.store.case_notes import write_case_notes
from digline.store.erasure.guards import writing_run
from digline.store.layout import StoredSuite
from digline.store.runs import write_run
from digline.targets.prompted import ProviderTarget
from digline.targets.retries import may_clear, with_retries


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


@contextmanager
def without_erased(stored: StoredSuite, suite: Suite) -> Iterator[Suite]:
    """Make and store the run inside this block: an erasure waits for its end."""
    with writing_run(stored) as erased:
        cases = [_stand_in(case, t) if (t := erased.token_of(case.id)) else case for case in suite.cases]
        yield (
            replace(suite, cases=list({case.id: case for case in cases}.values())) if erased.tokens else suite
        )


def _stand_in(case: Case, token: str) -> Case:
    """The group stays, since the hash of the rules covers the groups. It is not stored with the run."""
    label = case.label if case.ordinary else "positive"
    return Case(marker_for(token), suspended=ERASED, label=label, group=case.group)
