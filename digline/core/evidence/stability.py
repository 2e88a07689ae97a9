"""What varies from one attempt to the next."""

from digline.core.answers import scores_of
from digline.core.document.run import Run
from digline.core.verdicts import LATER_SCORES, Verdict


def wavers(verdict: Verdict) -> bool:
    """Whether some attempts passed and some did not."""
    scores = verdict.score.samples
    if LATER_SCORES in verdict.score.metadata:
        scores += scores_of(verdict)
    return bool(scores) and min(scores) < verdict.threshold <= max(scores)  # all are rounded already


def samples_the_judge(run: Run) -> bool:
    """Whether its samples are opinions on one answer a case, as `Repeated` alone gives."""
    return _one_answer_each(run) and any(v.score.samples for case in run.results for v in case.verdicts)


def _one_answer_each(run: Run) -> bool:
    asked = [case for case in run.results if case.verdicts and not case.calibration]
    if answers := max((len(case.responses) for case in asked), default=0):
        return answers == 1
    if run.usage and run.usage.target.calls:
        return run.usage.target.calls <= len(asked)
    # Several answers would have given samples to every check.
    return all(any(not v.score.samples for v in case.verdicts) for case in asked)
