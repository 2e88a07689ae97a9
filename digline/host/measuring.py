"""Making a run and storing it: by calling the target, or from another run's answers."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace

from digline.core.document.parts import CallTotals, CaseNote
from digline.core.document.run import CaseResult, Run
from digline.core.identity import canonical, digest
from digline.core.refusals import NotFound, Refusal, describe
from digline.core.wording import Phrase, say
from digline.host.clock import timestamp
from digline.host.judging import LATEST, find_run
from digline.host.loading.suites import no_target
from digline.host.workspace import Checkout
from digline.run import replay
from digline.run.execution import execute
from digline.run.plan import CallPlan, planned_calls
from digline.run.recording import as_text
from digline.run.setup import read_files, target_config
from digline.run.spending import run_usage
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
    header = journal.Header(
        journal_version=1,
        created_at=created_at or timestamp(),
        config_hash=suite.config_hash(),
        cases=digest(canonical([suite.cases, suite.environment, suite.record_responses])),
        setup=digest(
            [{path: file.sha for path, file in files.artifacts.items()}, target_config(target).values]
        ),
        git_commit=checkout.git_commit,
        metadata=canonical(metadata or {}),
    )
    key = _unfinished(checkout, resume) if resume else header.key

    with ExitStack() as stack:
        if callable(close := getattr(target, "close", None)):
            stack.callback(close)
        if callable(preflight := getattr(target, "preflight", None)):
            _preflight(preflight, [c for c in suite.cases if not c.suspended and not c.calibration])
        stack.enter_context(journal.holding(stored, key))
        past = _resumable(checkout, key, header) if resume else journal.begin(stored, header)
        done = {id: case for id, case in past.results.items() if keep_errors or not case.errored}
        on_plan(planned_calls(suite, done=done))
        resumed_at = [timestamp()] if resume else []
        finished, spent = len(done), list(past.spent)

        with journal.appending(stored, key, *resumed_at) as append:

            def on_case(result: CaseResult, cost: CallTotals) -> None:
                nonlocal finished
                append(result, cost)
                spent.append(cost)
                finished += 1
                on_progress(finished)

            run = execute(
                suite,
                target,
                created_at=past.header.created_at,
                git_commit=checkout.git_commit,
                run_metadata=past.header.metadata | header.metadata,
                modules_unchecked=checkout.loaded.modules_unchecked,
                files=files,
                jobs=jobs or getattr(target, "DEFAULT_JOBS", 1),
                done=done,
                on_case=on_case,
            )
        run = replace(run, resumed_at=(*past.resumed_at, *resumed_at), usage=run_usage(suite, spent))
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
        if case.group or case.expected
    }
    write_case_notes(checkout.stored, run.key, notes)  # first, so that no reader finds the run without them
    write_run(checkout.stored, run)


def _preflight(preflight: Callable[[object], object], cases: object) -> None:
    try:
        preflight(cases)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise Refusal(say("The target is not ready."), cause=describe(error)) from error


def _unfinished(checkout: Checkout, reference: str) -> str:
    keys = [
        key
        for key in journal.unfinished_keys(checkout.stored)
        if reference == LATEST or key.startswith(reference)
    ]
    if not keys:
        raise NotFound(say("There is no such interrupted run to resume."), say("Start one with: digline run"))
    return keys[0]


def _resumable(checkout: Checkout, key: str, now: journal.Header) -> journal.Journal:
    past = journal.read_journal(checkout.stored, key)
    changes: dict[str, Phrase] = {
        "config_hash": say("the rules"),
        "cases": say("the cases"),
        "setup": say("the files or the settings under test"),
        "git_commit": say("the commit"),
    }
    if moved := [
        what for field, what in changes.items() if getattr(past.header, field) != getattr(now, field)
    ]:
        raise Refusal(
            say("The run cannot be resumed. Changed since it began: {what}.", what=moved),
            say("Undo the change, or start again with: digline run"),
        )
    return past
