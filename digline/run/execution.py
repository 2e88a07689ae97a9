"""Making a `Run` of a suite's scores, and `execute`, which measures them first."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from digline.core.document.parts import Artifact
from digline.core.document.run import Run
from digline.core.identity import canonical
from digline.core.perimeter.erased_cases import erased_token
from digline.core.scores import Scores
from digline.core.validation import require_count
from digline.run.asking import Caller, Target, ask_target
from digline.run.judging import Mapper, default_mapper, judge_answers
from digline.run.loop import measure
from digline.run.suite import Suite
from digline.run.system_under_test import Files, judge_config, priced, read_files, target_config
from digline.run.totals import run_usage
from digline.version import VERSION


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
    with Caller(target, timeout) as call:
        scores = measure(
            suite, partial(ask_target, call), partial(judge_answers, suite, mapper=mapper), jobs=jobs
        )
    return assemble(
        suite,
        scores,
        files,
        created_at=created_at,
        git_commit=git_commit,
        metadata=canonical(run_metadata or {}),
        modules_unchecked=None if modules_unchecked is None else tuple(modules_unchecked),
        target_config=target_config(target),
    )


def assemble(suite: Suite, scores: Scores, files: Files, **fields: Any) -> Run:
    """The run that these scores make, in the suite's order and with its aggregates."""
    results, aggregate = scores.results, []
    groups = {None, *(case.group for case in suite.cases if not erased_token(case.id))}
    for each in (each for each in suite.aggregates if each.group in groups):  # not one that was erased whole
        # By name: a resumed suite may list its checks in another order, which is no change of rules.
        over = {id: v for id, result in results.items() for v in result.verdicts if v.name == each.over}
        aggregate.append(each([(c, over.get(c.id) if c.ordinary else None) for c in suite.cases]))
    return Run(
        tenant=suite.tenant,
        environment=suite.environment,
        suite=suite.name,
        config_hash=suite.config_hash(),
        results=[results[case.id] for case in suite.cases],
        aggregate=aggregate,
        artifacts=files.artifacts,
        pinned=files.pinned,
        judge_config=judge_config(suite),
        usage=run_usage(suite, scores.on_target, scores.on_judges),
        digline_version=VERSION,
        **fields,
    )
