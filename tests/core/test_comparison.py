from dataclasses import replace

import pytest
from hypothesis import given

from digline.core import Artifact, CaseResult, Refusal, SystemConfig, compare, diff, headline, redact
from digline.core.comparison.setup_changes import config_deltas
from digline.core.document.parts import CalibrationBand
from tests.support.builders import head, moved, run_of, verdict
from tests.support.strategies import runs


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (verdict(1.0), verdict(None), "errored"),
        (verdict(None), verdict(1.0), "errored"),
        (verdict(0.5), verdict(0.49, tolerance=1), "regressed"),
        (verdict([0.0, 1.0]), verdict(0.4), "regressed"),
        (verdict(0.49), verdict(0.5, tolerance=1), "improved"),
        (verdict(0.9), verdict(0.8, tolerance=0.1), "unchanged"),
        (verdict(0.9, tolerance=0.1), verdict(0.8), "regressed"),
        (verdict([0.6, 1.0]), verdict(0.6), "unchanged"),
        (verdict([0.8, 0.8]), verdict(0.79), "regressed"),
        (verdict([0.0] + [1.0] * 99), verdict(0.7), "regressed"),
        (verdict([0, 1, 1, 1]), verdict(0.6, floor_standard_errors=3), "regressed"),
        (verdict(0.1), verdict(0.2), "improved"),
    ],
)
def test_the_first_rule_that_applies_decides(before, after, outcome):
    assert moved(before, after).outcome == outcome


def test_verdicts_pair_by_identity_and_occurrence_and_never_by_position():
    a, b = verdict(0.9, name="a"), verdict(0.6, name="b")
    counts = compare(run_of([b, a, verdict(0.7, name="a")]), run_of([a, b])).counts
    assert {outcome: n for outcome, n in counts.items() if n} == {"unchanged": 2, "new": 1}


def counted(score, considered):
    metadata = {"considered": considered, "suspended_excluded": 10 - considered}
    return run_of(verdict(), aggregate=[verdict(score, metadata=metadata)])


@pytest.mark.parametrize(
    ("before", "after", "flagged", "code"), [(0.9, 0.6, True, 0), (0.4, 0.6, True, 0), (0.6, 0.4, False, 1)]
)
def test_an_aggregate_over_other_cases_gates_only_by_falling_below_its_threshold(
    before, after, flagged, code
):
    found = head(counted(after, 8), counted(before, 10))
    assert (found.moves.denominator_moved, found.exit_code, found.counts["improved"]) == (flagged, code, 0)


def test_a_canary_that_improves_stops_the_gate():
    before, after = (run_of(verdict(), CaseResult("k", [verdict(s)], canary=True)) for s in (0.6, 0.9))
    found = head(after, before)
    assert (found.exit_code, found.worse, found.moves.better_cases) == (1, False, 0)


def calibrated(score, bound_to=None):
    judged = verdict(score)
    band = CalibrationBand("check", bound_to or judged.assertion_id, 0.3, 0.7)
    return run_of(verdict(), CaseResult("ruler", [judged], calibration=band))


def pinning(**files):
    return run_of(
        verdict(), artifacts={path: Artifact(sha, sha) for path, sha in files.items()}, pinned=tuple(files)
    )


@pytest.mark.parametrize(
    ("run", "baseline", "cause"),
    [
        (run_of(verdict(), verdict(None)), run_of(verdict(), verdict()), "unjudged"),
        (run_of(verdict(), verdict()), run_of(verdict(), verdict(None)), "unjudged"),
        (calibrated(0.9), calibrated(0.5), "scale_lost"),
        (calibrated(0.5, bound_to="nothing"), calibrated(0.5), "scale_lost"),
        (pinning(a="2"), pinning(a="1"), "pinned_drifted"),
        (pinning(b="2"), pinning(a="1"), "pinned_lost"),
        (run_of(CaseResult("c0", suspended="why")), run_of(verdict()), "nothing_judged"),
        (run_of(verdict(), aggregate=[verdict(None)]), run_of(verdict()), "aggregate_unjudged"),
        (run_of(CaseResult("renamed", [verdict(0.0)])), run_of(verdict()), "nothing_paired"),
        (run_of(verdict(0.0, name="rewritten")), run_of(verdict()), "nothing_paired"),
    ],
)
def test_what_could_not_be_checked_is_never_green(run, baseline, cause):
    found = head(run, baseline)
    assert (found.exit_code, found.state, found.unjudged_causes) == (2, "unjudged", [cause])


def test_worse_outranks_unjudged():
    comparison = compare(run_of(verdict(0.0), verdict(None)), run_of(verdict(), verdict()))
    assert comparison.has_regressions
    assert [delta.case_id for delta in (*comparison.regressed, *comparison.errored)] == ["c0", "c1"]
    assert head(run_of(verdict(0.0), verdict(None)), run_of(verdict(), verdict())).exit_code == 1


def test_a_withheld_pin_is_counted_as_unchecked():
    found = head(redact(pinning(a="2")), pinning(a="1"))
    assert (found.exit_code, found.pins.unchecked, found.setup.artifacts) == (2, 1, False)


def test_cases_are_counted_apart_from_checks_and_measures():
    def at(score):
        return run_of([verdict(score), verdict(score, name="b")], verdict(), aggregate=[verdict(score)])

    found = head(at(0.0), at(1.0))
    assert (found.moves.worse_cases, found.moves.worse_measures, found.counts["regressed"]) == (1, 1, 3)


def test_neither_an_error_nor_a_lowered_threshold_raises_the_pass_rate():
    baseline = run_of(verdict(), verdict(0.3))
    assert headline(None, baseline, None).pass_rate == 0.5
    assert head(run_of(verdict(), verdict(None)), baseline).pass_rate == 0.5
    lowered = head(run_of(verdict(threshold=0.2), verdict(0.3, threshold=0.2)), baseline)
    assert (lowered.pass_rate, lowered.moves.better_cases) == (0.5, 0)


@pytest.mark.parametrize("other", [{"tenant": "other"}, {"suite": "other"}])
def test_runs_of_different_suites_are_refused(other):
    with pytest.raises(Refusal, match="different suites"):
        compare(run_of(verdict(), **other), run_of(verdict()))


def test_settings():
    before = SystemConfig({"same": 1, "changed": 1, "missing": 1, "hidden": 1})
    now = SystemConfig({"same": 1.0, "changed": True, "new": None}, withheld=("hidden",))
    assert {delta.field: delta.outcome for delta in config_deltas(now, before)} == {
        "same": "same",
        "changed": "changed",
        "missing": "missing",
        "new": "new",
        "hidden": "unknown",
    }
    assert {delta.outcome for delta in config_deltas(now, SystemConfig())} == {"unknown"}


def test_diff_refuses_different_judges():
    left, right = (
        run_of(verdict(), judge_config=SystemConfig(identities=(j,))) for j in ("p/small", "p/large")
    )
    with pytest.raises(Refusal, match="p/small and p/large"):
        diff(left, right)


@given(runs())
def test_a_run_compared_with_itself_has_not_moved(run):
    comparison = compare(run, run)
    assert {delta.outcome for delta in comparison.deltas} <= {"unchanged", "errored"}
    assert comparison.suite_deltas == () and head(run, run).exit_code != 1


@given(runs(), runs())
def test_diff_is_symmetric(left, right):
    mirrored = {"left": "right", "right": "left", "only_left": "only_right", "only_right": "only_left"}
    for one, other in zip(diff(left, right).checks, diff(right, left).checks, strict=True):
        outcome, favours = (mirrored.get(word, word) for word in (one.outcome, one.favours))
        delta = one.delta and -one.delta
        assert other == replace(
            one, left=one.right, right=one.left, outcome=outcome, favours=favours, delta=delta
        )
        assert other.intervals_overlap == one.intervals_overlap


@given(runs(), runs())
def test_redaction_keeps_the_counts(run, baseline):
    clear = head(run, baseline)
    for found in (head(redact(run), baseline), head(redact(run), redact(baseline))):
        assert (found.counts, found.exit_code) == (clear.counts, clear.exit_code)
