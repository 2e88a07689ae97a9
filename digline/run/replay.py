"""Judging a stored run's answers again under today's checks, without calling the target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from digline.core.cases import Case, Response
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import Run
from digline.core.identity import canonical
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.validation import require_count
from digline.run.case_results import calibration_answers, case_result, default_mapper, failed_case
from digline.run.concurrency import side_by_side
from digline.run.execution import Finished, assemble, judged, usage_of
from digline.run.responses import restore
from digline.run.suite import Suite


def rejudge(
    suite: Suite,
    source: Run,
    *,
    created_at: str,
    git_commit: str | None,
    run_metadata: Mapping[str, object],
    modules_unchecked: tuple[str, ...] | None,
    judge_samples: int = 0,
    jobs: int = 1,
    passages: Mapping[str, Sequence[Sequence[str]]] | None = None,
) -> Run:
    """With `judge_samples`, each judge is asked that many times about each answer."""
    if judge_samples:
        require_count("--judge-samples", judge_samples, least=2)
    recorded = {case.case_id: case.responses for case in source.results if case.responses}
    _require_replayable(suite, recorded)
    finished = list(
        side_by_side(
            lambda case: _rejudge_case(suite, case, _restored(case, recorded, passages or {}), judge_samples),
            suite.cases,
            jobs,
        )
    )
    return assemble(
        suite,
        {case.result.case_id: case.result for case in finished},
        created_at=created_at,
        git_commit=git_commit,
        metadata=canonical(run_metadata),
        modules_unchecked=modules_unchecked,
        # The answers came from the source's system, whatever is on disk today.
        artifacts=source.artifacts,
        pinned=source.pinned,
        target_config=source.target_config,
        rejudged_from=source.key,
        judge_samples=judge_samples,
        usage=usage_of(suite, finished),
    )


def _require_replayable(suite: Suite, recorded: Mapping[str, Sequence[RecordedResponse]]) -> None:
    if all(response.output is None for responses in recorded.values() for response in responses):
        raise Refusal(
            say("This run recorded no answers."),
            say("Set record_responses in the suite, and run it again."),
        )
    if counts := {len(responses) for responses in recorded.values()} - {suite.samples}:
        raise Refusal(
            say(
                "Answers per case: the run has {found}, and the suite takes {samples}.",
                found=min(counts),
                samples=suite.samples,
            ),
            say("Run the suite again."),
        )


def _restored(
    case: Case,
    recorded: Mapping[str, Sequence[RecordedResponse]],
    passages: Mapping[str, Sequence[Sequence[str]]],
) -> list[Response]:
    pairs = zip_longest(map(restore, recorded.get(case.id, ())), passages.get(case.id, ()), fillvalue=None)
    return [replace(answer, context=context) if context else answer for answer, context in pairs if answer]


def _rejudge_case(suite: Suite, case: Case, answers: Sequence[Response], judge_samples: int) -> Finished:
    if case.suspended:
        return Finished(case_result(suite, case))
    if case.calibration:
        answers = calibration_answers(suite, case)
    if len(answers) < suite.samples:
        return Finished(failed_case(suite, case, "shape", "the source run did not keep this case's answers"))
    return judged(suite, case, answers, default_mapper, judge_samples)
