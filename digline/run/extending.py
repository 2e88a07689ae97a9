"""Adding later answers to a finished run: to make a baseline's record, or to settle a doubt."""

from collections.abc import Iterable
from dataclasses import replace

from digline.core.answers import short_of_record
from digline.core.cases import Case
from digline.core.comparison.pairs import identities
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.scores import Scored, Scores
from digline.run.gates import Steps
from digline.run.loop import Decide
from digline.run.suite import Suite
from digline.run.totals import more_usage


def scores_of(run: Run, later: Iterable[Scored] = ()) -> Scores:
    """A run's results to go on from, with what was asked since."""
    scores = Scores(map(Scored, run.results))
    for scored in later:
        first = scores.results.get(scored.result.case_id)
        if first is None or sorted(identities(first.verdicts)) != sorted(identities(scored.result.verdicts)):
            raise Refusal(say("The result is not about the cases that were given."))
        scores.add(scored._replace(later=True))
    return scores


def extended(run: Run, scores: Scores) -> Run:
    usage = run.usage and more_usage(run.usage, scores.on_target, scores.on_judges)
    return replace(run, results=[scores.results[case.case_id] for case in run.results], usage=usage)


def going_on(steps: Steps, suite: Suite, run: Run, *, to_record: bool) -> Steps:
    """The same steps, for those of the suite's cases that the run has."""
    checks = [check.identity for check in suite.assertions]
    return steps._replace(decide=decide_on(steps.decide, suite.cases, checks, run, to_record=to_record))


def decide_on(
    decide: Decide | None, cases: Iterable[Case], checks: Iterable[str], run: Run, *, to_record: bool
) -> Decide:
    """`checks` are the identities of those that will score the later answers."""
    ours = {case.id for case in cases if not case.suspended} & {case.case_id for case in run.results}
    checks = sorted(checks)
    if any(sorted(identities(c.verdicts)) != checks for c in run.results if c.ordinary and c.verdicts):
        raise Refusal(
            say("This run was judged by other checks than the suite has now."), say("Run the suite again.")
        )
    decide = (lambda results: short_of_record(results.values())) if to_record else decide
    assert decide is not None
    return lambda results: {id: n for id, n in decide(results).items() if id in ours}
