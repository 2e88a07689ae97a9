"""What varies from one attempt to the next."""

from digline.core.document.run import Run
from digline.core.verdicts import Verdict


def wavers(verdict: Verdict) -> bool:
    """Whether some attempts passed and some did not."""
    low, high = verdict.score.sample_min, verdict.score.sample_max
    return low is not None and high is not None and low < verdict.threshold <= high  # all are rounded already


def unstable_cases(run: Run) -> set[str]:
    return {case.case_id for case in run.results if not case.calibration and any(map(wavers, case.verdicts))}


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
