"""Running a suite against a target."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from digline.core.cases import Case, Response
from digline.core.document.parts import Artifact, CallTotals
from digline.core.document.run import CaseResult, Run
from digline.core.identity import canonical
from digline.core.refusals import describe
from digline.core.validation import require_count
from digline.run.answers import Caller, Target, shape_fault
from digline.run.judging import (
    Mapper,
    blank_case,
    calibration_answers,
    default_mapper,
    failed_case,
    judge_case,
)
from digline.run.setup import Files, judge_config, read_files, target_config
from digline.run.spending import NO_CALLS, UNSEEN_CALL, added, run_usage, spent_on
from digline.run.suite import Suite
from digline.version import VERSION

Finished = tuple[CaseResult, CallTotals]


def execute(
    suite: Suite,
    target: Target,
    *,
    created_at: str,
    mapper: Mapper = default_mapper,
    git_commit: str | None = None,
    run_metadata: Mapping[str, object] | None = None,
    modules_unchecked: Sequence[str] | None = None,
    artifacts: Mapping[str, Artifact] | None = None,
    pinned: Sequence[str] | None = None,
    jobs: int = 1,
    done: Mapping[str, CaseResult] | None = None,
    on_case: Callable[[CaseResult, CallTotals], None] | None = None,
) -> Run:
    """Run every case that is not `done` already. The run is the same for any number of `jobs`.

    Unless `artifacts` are given, they are read from the current folder.
    """
    require_count("jobs", jobs, least=1)
    if artifacts is None:
        files = read_files(suite, target, folder=Path.cwd(), root=Path.cwd())
    else:
        files = Files(artifacts, tuple(sorted(Path(path).as_posix() for path in pinned or suite.pinned)))
    results, spent = dict(done or {}), []
    waiting = [case for case in suite.cases if case.id not in results]
    with (
        Caller(target) as call,
        closing(_each(partial(_run_case, suite, call, mapper), waiting, jobs)) as each,
    ):
        for result, cost in each:
            results[result.case_id] = result
            spent.append(cost)
            if on_case:
                on_case(result, cost)
    return assemble(
        suite,
        results,
        created_at=created_at,
        git_commit=git_commit,
        metadata=canonical(run_metadata or {}),
        modules_unchecked=None if modules_unchecked is None else tuple(modules_unchecked),
        artifacts=files.artifacts,
        pinned=files.pinned,
        target_config=target_config(target),
        usage=run_usage(suite, spent),
    )


def assemble(suite: Suite, results: Mapping[str, CaseResult], **fields: Any) -> Run:
    """The run that these results make, in the suite's order and with its aggregates."""
    aggregate = []
    for measure in suite.aggregates:
        position = [check.name for check in suite.assertions].index(measure.over)
        judged = ((case, results[case.id].verdicts) for case in suite.cases)
        aggregate.append(measure([(c, v[position] if v and c.ordinary else None) for c, v in judged]))
    return Run(
        tenant=suite.tenant,
        environment=suite.environment,
        suite=suite.name,
        config_hash=suite.config_hash(),
        results=[results[case.id] for case in suite.cases],
        aggregate=aggregate,
        judge_config=judge_config(suite),
        digline_version=VERSION,
        **fields,
    )


def _run_case(suite: Suite, call: Caller, mapper: Mapper, case: Case) -> Finished:
    if case.suspended:
        return blank_case(suite, case), NO_CALLS
    if case.calibration:
        return judge_case(suite, case, calibration_answers(suite, case), default_mapper), NO_CALLS
    responses: list[Response] = []
    for _ in range(suite.samples):
        try:
            answer = call(case)
        except (Exception, SystemExit) as error:
            result = failed_case(suite, case, "raised", f"the target raised {describe(error)}")
            return result, added([*map(spent_on, responses), UNSEEN_CALL])
        if fault := shape_fault(answer):
            return failed_case(suite, case, "shape", fault), added([*map(spent_on, responses), UNSEEN_CALL])
        assert isinstance(answer, Response)
        responses.append(answer)
    return judge_case(suite, case, responses, mapper), added([*map(spent_on, responses)])


def _each(
    work: Callable[[Case], Finished], cases: Sequence[Case], jobs: int
) -> Generator[Finished, None, None]:
    if jobs == 1:  # in the caller's thread: a plain function need not be safe in any other
        yield from map(work, cases)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(work, case) for case in cases]):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
