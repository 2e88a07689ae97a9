"""Judging a stored run's answers again under today's checks, without calling the target."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from digline.core.answers import later_answers
from digline.core.cases import Case
from digline.core.document.run import CaseResult, Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.scores import Passages, unasked
from digline.run.asking import Answers, Fault
from digline.run.execution import assemble
from digline.run.judging import judge_answers
from digline.run.loop import measure
from digline.run.responses import restore
from digline.run.suite import Suite
from digline.run.system_under_test import Files


def rejudge(
    suite: Suite,
    source: Run,
    passages: Mapping[str, Passages],
    *,
    judge_samples: int = 0,
    jobs: int = 1,
    **fields: Any,
) -> Run:
    """With `judge_samples`, each judge is asked that many times about each answer."""
    recorded = {case.case_id: case.responses for case in source.results if case.responses}
    _require_replayable(suite, source)

    taken: Counter[str] = Counter()

    def ask(case: Case, count: int) -> Answers:
        pairs = zip_longest(map(restore, recorded.get(case.id, ())), passages.get(case.id, ()))
        kept = [replace(answer, context=context or ()) for answer, context in pairs if answer][
            taken[case.id] :
        ]
        taken[case.id] += count
        if len(kept) < count:
            return Answers(fault=Fault("shape", "the source run did not keep this case's answers"))
        return Answers(kept[:count])

    def decide(results: Mapping[str, CaseResult]) -> Mapping[str, int]:
        """The declared samples, and then one at a time the answers that the source asked for later."""
        later = (c.id for c in suite.cases if 0 < taken[c.id] < len(recorded.get(c.id, ())))
        return unasked((case.id for case in suite.cases), suite.samples, results) or dict.fromkeys(later, 1)

    judge = partial(judge_answers, suite, judge_samples=judge_samples)
    scores = measure(suite, ask, judge, decide, jobs=jobs)
    # The answers came from the source's system, whatever is on disk today.
    return assemble(
        suite,
        scores,
        Files(source.artifacts, source.pinned),
        target_config=source.target_config,
        rejudged_from=source.key,
        judge_samples=judge_samples,
        **fields,
    )


def _require_replayable(suite: Suite, source: Run) -> None:
    recorded = [case for case in source.results if case.responses]
    if all(response.output is None for case in recorded for response in case.responses):
        raise Refusal(
            say("This run recorded no answers."),
            say("Set record_responses in the suite, and run it again."),
        )
    # A case may have lost some to failed calls.
    if counts := {max(len(case.responses) - later_answers(case) for case in recorded)} - {suite.samples}:
        raise Refusal(
            say(
                "Answers per case: the run has {found}, and the suite takes {samples}.",
                found=min(counts),
                samples=suite.samples,
            ),
            say("Run the suite again."),
        )
