"""Running a suite against a target."""

from collections.abc import Callable, Container, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from digline.core.cases import Case, Response
from digline.core.document.parts import Artifact, CallTotals, RunUsage
from digline.core.document.run import CaseResult, Run
from digline.core.identity import canonical
from digline.core.refusals import describe
from digline.core.usage import Call, metering
from digline.core.validation import require_count
from digline.run.calls import Caller, Target, shape_fault
from digline.run.case_results import (
    Mapper,
    calibration_answers,
    case_result,
    default_mapper,
    failed_case,
    judge_case,
)
from digline.run.concurrency import side_by_side
from digline.run.suite import Suite
from digline.run.system_under_test import Files, judge_config, priced, read_files, target_config
from digline.run.totals import NO_CALLS, run_usage, spent_on
from digline.version import VERSION

Ask = Callable[[Case], object]


class Finished(NamedTuple):
    """A case, what was spent on it, and for each recorded answer, the passages that were retrieved."""

    result: CaseResult
    on_target: CallTotals = NO_CALLS
    on_judges: CallTotals | None = None
    passages: Sequence[Sequence[str]] = ()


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
    timeout: float | None = None,
    done: Mapping[str, CaseResult] | None = None,
    on_case: Callable[[CaseResult, CallTotals], None] | None = None,
) -> Run:
    """Run a suite against a target, and return the `Run`. Nothing is stored.

    `target` is a function, plain or async, from a `Case` to a `Response`. If it raises, runs out of time or
    returns anything else, that case gets error verdicts and the run goes on. If the target has `preflight`
    and `close`, calling them is up to you.

    - `created_at`: the time of the run in ISO 8601. It becomes part of the run's key.
    - `mapper`: turns a response and its case into what the checks are given.
    - `git_commit`, `run_metadata`, `modules_unchecked`: recorded in the run.
    - `artifacts`, `pinned`: the files under test, already read, and the paths that are pinned. Without
      `artifacts`, `pinned` is ignored, and the suite's and the target's files are read from the current
      folder. A file outside it raises `Refusal`.
    - `jobs`: how many cases run at a time. Above 1, the target and the checks are called from several
      threads. The results keep the suite's order.
    - `timeout`: the seconds to wait for one call to the target.
    - `done`: results to reuse, by case id. Those cases are not run again.
    - `on_case`: called as each case finishes, with its result and what its calls to the target spent.

    >>> suite = Suite("northwind", "staging", "support", [Contains("14 days")], [Case("refund-time")])
    >>> run = execute(suite, lambda case: Response("Soon."), created_at="2026-03-01T09:00:00+00:00")
    >>> [(verdict.name, verdict.status) for verdict in run.verdicts()]
    [('contains', 'fail')]
    """
    require_count("jobs", jobs, least=1)
    if artifacts is None:
        files = read_files(suite, target, folder=Path.cwd(), root=Path.cwd())
    else:
        files = Files(artifacts, tuple(sorted(Path(path).as_posix() for path in pinned or suite.pinned)))
    suite = priced(suite, target)
    if callable(expect_commit := getattr(target, "expect_commit", None)):
        expect_commit(git_commit)
    results, finished = dict(done or {}), []
    with (
        Caller(target, timeout) as ask,
        closing(run_cases(suite, ask, mapper, done=results, jobs=jobs)) as each,
    ):
        for case in each:
            results[case.result.case_id] = case.result
            finished.append(case)
            if on_case:
                on_case(case.result, case.on_target)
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
        usage=usage_of(suite, finished),
    )


def run_cases(
    suite: Suite, ask: Ask, mapper: Mapper = default_mapper, *, done: Container[str], jobs: int
) -> Generator[Finished, None, None]:
    waiting = [case for case in suite.cases if case.id not in done]
    return side_by_side(partial(_run_case, suite, ask, mapper), waiting, jobs)


def usage_of(suite: Suite, finished: Sequence[Finished]) -> RunUsage:
    on_judges = [case.on_judges for case in finished if case.on_judges]
    return run_usage(suite, [case.on_target for case in finished], on_judges)


def assemble(suite: Suite, results: Mapping[str, CaseResult], **fields: Any) -> Run:
    """The run that these results make, in the suite's order and with its aggregates."""
    aggregate = []
    for measure in suite.aggregates:
        # By name: between two sittings the checks may have changed places, which is no change of rules.
        over = {id: v for id, result in results.items() for v in result.verdicts if v.name == measure.over}
        aggregate.append(measure([(c, over.get(c.id) if c.ordinary else None) for c in suite.cases]))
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


def judged(
    suite: Suite, case: Case, responses: Sequence[Response], mapper: Mapper, judge_samples: int = 0
) -> Finished:
    with metering() as calls:
        result = judge_case(suite, case, responses, mapper, judge_samples)
    passages = [each.context for each in responses] if result.responses else ()
    return Finished(result, on_judges=spent_on(calls) if calls else None, passages=passages)


def _run_case(suite: Suite, ask: Ask, mapper: Mapper, case: Case) -> Finished:
    if case.suspended:
        return Finished(case_result(suite, case))
    if case.calibration:
        return judged(suite, case, calibration_answers(suite, case), default_mapper)
    responses: list[Response] = []
    calls: list[Call] = []
    for _ in range(suite.samples):
        with metering() as noted:
            answer = _answer(suite, ask, case)
        if isinstance(answer, CaseResult):  # a call that failed may have been billed all the same
            return Finished(answer, spent_on([*calls, *(noted or [Call(seen=False)])]))
        responses.append(answer)
        calls += [Call(answer.usage, answer.cost_usd), *(call for call in noted if not call.seen)]
    return judged(suite, case, responses, mapper)._replace(on_target=spent_on(calls))


def _answer(suite: Suite, ask: Ask, case: Case) -> Response | CaseResult:
    """The target's answer, or the case as it ends for want of one."""
    try:
        answer = ask(case)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # an exit or a cancellation is the target's too
        return failed_case(suite, case, "raised", f"the target raised {describe(error)}")
    if fault := shape_fault(answer):
        return failed_case(suite, case, "shape", fault)
    assert isinstance(answer, Response)
    return answer
