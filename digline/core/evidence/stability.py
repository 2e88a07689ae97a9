"""What varies from one attempt to the next."""

from digline.core.document.run import Run
from digline.core.limits import meets
from digline.core.verdicts import Verdict


def wavers(verdict: Verdict) -> bool:
    """Whether some attempts passed and some did not."""
    samples = verdict.score.samples
    if not samples or (low := min(samples)) == (high := max(samples)):
        return False
    return meets(high, verdict.threshold) and not meets(low, verdict.threshold)


def unstable_cases(run: Run) -> set[str]:
    return {case.case_id for case in run.results if not case.calibration and any(map(wavers, case.verdicts))}


def samples_only_the_judge(run: Run) -> bool:
    """Whether its samples are opinions on one answer a case, as `Repeated` alone gives."""
    asked = [case for case in run.results if case.verdicts and not case.calibration]
    scored = [verdict for case in asked for verdict in case.verdicts if not verdict.errored]
    sampled = {verdict.assertion_id for verdict in scored if verdict.score.samples}
    if not sampled or any(verdict.score.sample_means for verdict in scored):
        return False
    if answers := max(len(case.responses) for case in asked):
        return answers == 1
    if run.usage and run.usage.target.calls:
        return run.usage.target.calls <= len(asked)
    return any(verdict.assertion_id not in sampled for verdict in scored)
