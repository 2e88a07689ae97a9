"""One question for the whole run: is the fall larger than resampling alone produces?"""

from collections.abc import Sequence
from math import fsum

from digline.core.comparison.deltas import Comparison
from digline.core.comparison.pairs import Scope
from digline.core.document.run import Run
from digline.core.evidence.findings import (
    CheckEvidence,
    Evidence,
    EvidenceSummary,
    MeasureEvidence,
    Testability,
    stops_by_rule,
)
from digline.core.evidence.measures import Measure, measures_of
from digline.core.evidence.power import Shares, size_of
from digline.core.evidence.series import Series, series_of
from digline.core.evidence.stability import samples_the_judge, unstable_cases


def weigh_samples(comparison: Comparison, runs: Sequence[Run], rate: float, *, unjudged: bool) -> Evidence:
    """Test whether the run fell by more than chance explains.

    The same for clear and for projected documents. `runs` are the two that were compared.
    """
    series = series_of(comparison)
    measures = measures_of(comparison, series)
    noisy = {n: each for n, each in enumerate(series) if each.noisy}
    shares = Shares.among(len(noisy), sum(m.testable and bool(m.over & noisy.keys()) for m in measures))

    weighed = dict(zip(noisy, _test(list(noisy.values()), shares, rate), strict=True))
    checks = tuple(
        weighed.get(n) or CheckEvidence(each.name, each.assertion_id, "steady", len(each.deltas))
        for n, each in enumerate(series)
    )
    return _conclude(
        comparison, runs, checks, tuple(_measure(m, checks, shares, rate) for m in measures), rate, unjudged
    )


def _test(noisy: Sequence[Series], shares: Shares, rate: float) -> list[CheckEvidence]:
    if not noisy:
        return []
    from digline.core.evidence.permutation import Permutation  # and with it, numpy

    tests = [Permutation(series.before, series.after) for series in noisy]
    claims = [test.claim_on_worst() for test in tests]
    worst_splits = [test.chance_of_worst_split() for test in tests]
    all_blind = min(worst_splits) > rate / 2
    level = rate * shares.of_sum
    found = []
    for series, test, claim, worst_split in zip(noisy, tests, claims, worst_splits, strict=True):
        summed = test.chance_of_sum() / shares.of_sum
        of_worst = shares.of_worst_cases * claim / fsum(claims)
        worst = test.chance_of_worst() / of_worst
        p_value = _reported(min(summed, worst))
        fell = p_value <= rate
        collapse = fell and _reported(summed) > rate
        # A case failed outright, and no split of these samples could have raised the alarm: that is no pass.
        # With two samples chance often does that, so it counts only if no other check could see either.
        blind = all_blind or (series.fewest_samples > 2 and worst_split > rate * max(shares.of_sum, of_worst))
        found.append(
            CheckEvidence(
                series.name,
                series.assertion_id,
                "tested"
                if fell or (test.chance_of_wipe_out() <= level and not (blind and series.collapsed()))
                else "too_few",
                len(series.deltas),
                size_of(test.spread(), level),
                p_value,
                fell,
                collapse,
                series.carriers(worst_only=collapse) if fell else (),
                series.collapsed(),
            )
        )
    return found


def _measure(
    measure: Measure, checks: Sequence[CheckEvidence], shares: Shares, rate: float
) -> MeasureEvidence:
    """Test one aggregate. Where it is in doubt which check it is over, the ordinary rules decide."""
    over = {checks[n].standing for n in measure.over}
    standing: Testability = "too_few" if "too_few" in over else "steady"
    if over == {"tested"}:
        standing = "tested" if measure.same_cases else "other_cases"
    elif not over and any(check.standing == "tested" for check in checks):
        standing = "other_cases"
    p_value = 1.0
    if standing == "tested" and measure.testable:
        p_value = _reported(measure.chance_of_fall() / shares.of_measure)
    if standing == "tested" and p_value > rate and (measure.collapsed or not measure.testable):
        standing = "too_few"
    return MeasureEvidence(
        measure.after.name, measure.after.assertion_id, standing, measure.fall, p_value, p_value <= rate
    )


def _conclude(
    comparison: Comparison,
    runs: Sequence[Run],
    checks: tuple[CheckEvidence, ...],
    measures: tuple[MeasureEvidence, ...],
    rate: float,
    unjudged: bool,
) -> Evidence:
    standings: list[tuple[tuple[Scope, str], Testability]] = [
        *((("case", check.assertion_id), check.standing) for check in checks),
        *((("run", measure.assertion_id), measure.standing) for measure in measures),
    ]
    # A check that is listed twice leaves the rules only if both listings do.
    tested = frozenset({key for key, _ in standings} - {key for key, s in standings if s != "tested"})
    ruled = [
        delta for delta in comparison.deltas if delta.outcome != "unchanged" and stops_by_rule(delta, tested)
    ]
    steady = {check.assertion_id for check in checks if check.standing == "steady"}
    on_test = [check for check in checks if check.standing == "tested"]
    lead = min(on_test, key=lambda c: (c.p_value, -c.fall.size if c.fall else 0), default=None)
    summary = EvidenceSummary(
        false_alarms=rate,
        tested_checks=len(on_test),
        fallen_checks=sum(check.fell for check in checks),
        fallen_measures=sum(measure.fell for measure in measures),
        too_few_checks=sum(check.standing == "too_few" for check in checks),
        too_few_measures=sum(measure.standing == "too_few" for measure in measures),
        other_cases_measures=sum(measure.standing == "other_cases" for measure in measures),
        ruled_falls=len(ruled),
        certain_falls=sum(
            bool(d.current and d.current.assertion_id in steady and not d.canary) for d in ruled
        ),
        fall=lead.fall if lead else None,
        only_some_cases=any(c.fell for c in checks) and all(c.collapse for c in checks if c.fell),
        carriers=len({case for check in checks for case in check.carriers}),
        collapsed=len({case for check in on_test if not check.fell for case in check.collapsed}),
        unstable_cases=len({case for run in runs for case in unstable_cases(run)}),
        judge_only=bool(on_test) and any(map(samples_the_judge, runs)),
        unjudged=unjudged,
    )
    fallen: set[tuple[Scope, str]] = {("case", check.assertion_id) for check in checks if check.fell}
    fallen |= {("run", measure.assertion_id) for measure in measures if measure.fell}
    return Evidence(checks, measures, summary, tested, frozenset(fallen))


def _reported(chance: float) -> float:
    """Round a chance to four figures, so that no last bit of a sum can decide."""
    return min(float(f"{chance:.4g}"), 1.0)
