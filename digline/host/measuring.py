"""Making a run and storing it: by calling the target, or from another run's answers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from digline.core.document.parts import CallTotals, CaseNote
from digline.core.document.run import CaseResult, Run
from digline.core.refusals import Refusal, describe
from digline.core.wording import say
from digline.host.clock import timestamp
from digline.host.judging import find_run
from digline.host.loading.suites import no_target
from digline.host.resuming import header_of, pick_up, reported_config, unfinished_key
from digline.host.workspace import Checkout
from digline.run import replay
from digline.run.execution import execute
from digline.run.plan import CallPlan, planned_calls
from digline.run.recording import as_text
from digline.run.setup import read_files
from digline.run.spending import run_usage
from digline.run.suite import Suite
from digline.store import journal
from digline.store.case_notes import write_case_notes
from digline.store.runs import write_run


def run_suite(
    checkout: Checkout,
    *,
    metadata: Mapping[str, object] | None = None,
    jobs: int | None = None,
    resume: str | None = None,
    keep_errors: bool = False,
    created_at: str | None = None,
    on_plan: Callable[[CallPlan], None] = lambda plan: None,
    on_progress: Callable[[int], None] = lambda finished: None,
) -> Run:
    """`resume` is the key of an interrupted run, or `latest`. `on_plan` is called before any spending."""
    suite, stored, target = checkout.suite, checkout.stored, checkout.loaded.target
    if target is None:
        raise no_target(checkout.source)
    files = read_files(suite, target, folder=checkout.loaded.folder, root=checkout.root)
    header = header_of(checkout, files, created_at or timestamp(), metadata or {})
    key = header.key if resume is None else unfinished_key(stored, resume)

    with _prepared(target, suite), journal.holding(stored, key):
        progress = journal.begin(stored, header) if resume is None else pick_up(checkout, key, header)
        done = {id: case for id, case in progress.results.items() if keep_errors or not case.errored}
        if resume is not None:
            progress.add_resumption(timestamp(), done=len(done), total=len(suite.cases))
        on_plan(planned_calls(suite, done=done))

        def on_case(result: CaseResult, spent: CallTotals) -> None:
            progress.add_case(result, spent, reported_config(target))
            on_progress(progress.done)

        run = execute(
            suite,
            target,
            created_at=progress.header.created_at,
            git_commit=checkout.git_commit,
            run_metadata=progress.header.metadata | header.metadata,
            modules_unchecked=checkout.loaded.modules_unchecked,
            artifacts=files.artifacts,
            pinned=files.pinned,
            jobs=jobs or getattr(target, "DEFAULT_JOBS", 1),
            done=done,
            on_case=on_case,
        )
        # Calls that were made again were paid for twice.
        run = replace(run, resumed_at=progress.resumed_at, usage=run_usage(suite, progress.spent))
        _store(checkout, run)
        journal.discard(stored, key)
    return run


def rejudge_run(
    checkout: Checkout, reference: str, *, metadata: Mapping[str, object], judge_samples: int
) -> Run:
    run = replay.rejudge(
        checkout.suite,
        find_run(checkout.stored, reference),
        created_at=timestamp(),
        git_commit=checkout.git_commit,
        run_metadata=metadata,
        modules_unchecked=checkout.loaded.modules_unchecked,
        judge_samples=judge_samples,
    )
    _store(checkout, run)
    return run


def _store(checkout: Checkout, run: Run) -> None:
    notes = {
        case.id: CaseNote(case.group, None if case.expected is None else as_text(case.expected))
        for case in checkout.suite.cases
        if case.group or case.expected is not None
    }
    write_case_notes(checkout.stored, run.key, notes)  # first, so that no reader finds the run without them
    write_run(checkout.stored, run)


@contextmanager
def _prepared(target: object, suite: Suite) -> Iterator[None]:
    """Calls the target's `preflight` before, and its `close` after, if it has them."""
    with ExitStack() as stack:
        if callable(close := getattr(target, "close", None)):
            stack.callback(close)
        try:
            if callable(preflight := getattr(target, "preflight", None)):
                preflight([case for case in suite.cases if not case.suspended and not case.calibration])
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            raise Refusal(say("The target is not ready."), cause=describe(error)) from error
        yield
