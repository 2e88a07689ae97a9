from dataclasses import replace

import pytest
from hypothesis import given

from digline.core import Accuracy, CaseResult, Contains, Refusal, Repeated, diff, redact, suite_deltas
from digline.run import Case, Response
from tests.support.builders import head, run_of, run_suite, suite_of, verdict
from tests.support.strategies import runs

OTHER_HASH = "f" * 16


def rows(run, baseline):
    return [(row.rule, row.field, row.outcome, row.direction) for row in suite_deltas(run, baseline)]


@pytest.mark.parametrize(
    ("field", "before", "after", "direction"),
    [
        ("threshold", 0.6, 0.5, "loosened"),
        ("threshold", 0.5, 0.6, "tightened"),
        ("tolerance", 0.0, 0.1, "loosened"),
        ("tolerance", 0.1, 0.0, "tightened"),
        ("floor_standard_errors", 2, 3, "loosened"),
        ("floor_standard_errors", 2, None, "loosened"),
        ("floor_standard_errors", None, 2, "loosened"),
        ("floor_standard_errors", 3, 2, "tightened"),
    ],
)
def test_a_moved_value_has_a_direction_and_never_gates(field, before, after, direction):
    baseline, run = (run_of(verdict(**{field: v}), verdict(**{field: v})) for v in (before, after))
    (row,) = suite_deltas(run, baseline)
    assert (row.field, row.before, row.after, row.outcome, row.direction) == (
        field,
        before,
        after,
        "changed",
        direction,
    )
    found = head(run, baseline)
    assert (found.exit_code, found.state) == (0, "loosened" if direction == "loosened" else "not_worse")


def test_each_moved_value_is_a_row_and_directions_are_never_summed():
    baseline = run_of([verdict(), verdict(name="b")])
    run = run_of([verdict(threshold=0.9, tolerance=0.1), verdict(name="b", threshold=0.9), verdict(name="c")])
    assert sorted(row[3] for row in rows(run, baseline)) == [
        "loosened",
        "tightened",
        "tightened",
        "tightened",
    ]
    assert head(run, baseline).state == "loosened"


def test_a_check_whose_identity_moved_is_one_rule_gone_and_one_come():
    baseline, run = (run_suite(suite_of([Contains(needle)])) for needle in ("yes", "y"))
    assert sorted(rows(run, baseline)) == [
        ("contains", "", "missing", "loosened"),
        ("contains", "", "new", "tightened"),
    ]


def test_samples_have_no_direction_and_min_agreement_is_never_guessed():
    baseline, run = (run_suite(suite_of(samples=n, min_agreement=1)) for n in (3, 5))
    assert rows(run, baseline) == [
        ("contains", "samples", "changed", ""),
        ("min_agreement", "", "unknown", ""),
    ]
    assert (suite_deltas(run, baseline)[0].before, suite_deltas(run, baseline)[0].after) == (3, 5)


def test_samples_are_read_only_on_paired_rules():
    baseline, run = (run_suite(suite_of([Repeated(Contains("yes"), n, 1)])) for n in (2, 3))
    assert sorted(row[2] for row in rows(run, baseline)) == ["missing", "new", "unknown"]


def test_the_min_agreement_row_needs_samples_and_another_hash():
    sampled, plain = run_of(verdict([1, 1])), run_of(verdict())
    assert rows(sampled, sampled) == rows(replace(plain, config_hash=OTHER_HASH), plain) == []
    assert rows(replace(sampled, config_hash=OTHER_HASH), sampled) == [("min_agreement", "", "unknown", "")]


def test_a_case_is_not_a_rule():
    baseline = run_of(verdict(), verdict(), verdict())
    assert (
        rows(run_of(verdict(), CaseResult("c1", suspended="why"), CaseResult("z", [verdict()])), baseline)
        == []
    )


def test_a_run_with_no_verdicts_removes_no_rule():
    parked, judged = run_of(CaseResult("c0", suspended="why")), run_of(verdict())
    assert rows(parked, judged) == rows(judged, parked) == rows(parked, parked) == []


def test_a_run_whose_every_call_failed_still_states_its_rules():
    broken = run_suite(suite_of([Contains("yes", threshold=0.5)]), lambda case: Response(1 / 0))
    assert rows(broken, run_suite(suite_of())) == [("contains", "threshold", "changed", "loosened")]


def grouped(*groups, by_group=True):
    cases = [Case(f"c{n}", label="positive", group=group) for n, group in enumerate(groups)]
    return run_suite(suite_of(cases=cases, run_assertions=[Accuracy("contains", 0.5, 0, by_group=by_group)]))


def test_a_new_group_is_told_from_grouping_being_switched_on():
    (row,) = suite_deltas(grouped("a", "b"), grouped("a", "a"))
    assert (row.rule, row.outcome, row.expansion) == ("accuracy[group=b]", "new", "new_group")
    assert [row.expansion for row in suite_deltas(grouped("a"), grouped("a", by_group=False))] == [
        "now_grouped"
    ]


def test_the_headline_counts_the_checks_that_a_lowered_threshold_excuses():
    run = run_of(*(verdict(score, threshold=0.2) for score in (0.1, 0.3, 0.4, 0.5)))
    assert head(run, run_of(*[verdict(0.4)] * 4)).rules.excused_checks == 2


@given(runs(), runs())
def test_redaction_hides_no_row(run, baseline):
    assert suite_deltas(redact(run), baseline) == suite_deltas(run, baseline)


def test_diff_names_up_to_five_rules_in_its_refusal_the_loosened_first():
    left = run_of([verdict(name=f"rule{n}") for n in range(7)])
    right = run_of(
        [verdict(name=f"rule{n}", threshold=0.9 if n else 0.1) for n in range(7)], config_hash=OTHER_HASH
    )
    with pytest.raises(Refusal) as refused:
        diff(left, right)
    text = str(refused.value)
    assert "rules: rule0: the pass mark went from 0.500000 to 0.100000 (loosened)" in text
    assert text.count("(tightened)") == 4 and "2 more rules" in text
