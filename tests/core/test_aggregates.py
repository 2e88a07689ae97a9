import pytest

from digline.core import F1, Accuracy, Precision, Recall
from digline.core.samples import fold
from digline.run import Case
from tests.support.builders import verdict

MATRIX = [("positive", 1.0)] * 3 + [("positive", 0.0)] * 2 + [("negative", 1.0)] * 4 + [("negative", 0.0)]


def outcomes(rows):
    return [(Case(f"c{n}", label=label), verdict(score)) for n, (label, score) in enumerate(rows)]


@pytest.mark.parametrize(
    ("kind", "score"), [(Precision, 0.75), (Recall, 0.6), (Accuracy, 0.7), (F1, 0.666667)]
)
def test_each_measure(kind, score):
    assert kind("check", 0.5, 0)(outcomes(MATRIX)).score.score == score


def test_an_empty_denominator_is_an_error():
    assert Recall("check", 0.5, 0)(outcomes([("negative", 1.0)])).errored


def test_what_is_left_out_is_counted():
    others = [(Case("s", label="positive", suspended="why"), None), (Case("k", canary=True), None)]
    metadata = Accuracy("check", 0.5, 0)(
        outcomes([("positive", 1.0), ("positive", None)]) + others
    ).score.metadata
    assert {key: count for key, count in metadata.items() if count} == {
        "considered": 1,
        "true_positive": 1,
        "errored_excluded": 1,
        "suspended_excluded": 1,
        "canary_excluded": 1,
    }


def test_samples_are_taken_index_by_index_however_many_each_case_has():
    measure = Accuracy("check", 0.5, 0)
    assert measure(outcomes([("positive", [1, 0]), ("positive", [1, 1])])).score.samples == (1.0, 0.5)
    assert measure(outcomes([("positive", [1, 0]), ("positive", [1, 1, 0])])).score.samples == (1.0, 0.5, 0.5)


def test_groups_follow_the_whole_in_sorted_order():
    names = [each.name for each in Recall("check", 0.5, 0, by_group=True).expanded({"b", "a"})]
    assert names == ["recall", "recall[group=a]", "recall[group=b]"]


def test_errors_count_against_agreement():
    assert fold([verdict(1.0), verdict(None), verdict(None)], 2 / 3).errored


def test_a_fold_averages_numbers_keeps_what_is_equal_and_sums_costs():
    samples = [
        verdict(metadata={"cost_usd": cost, "unit": "words", "said": str(cost)}) for cost in (0.1, 0.3)
    ]
    metadata = fold(samples, 1).score.metadata
    assert (metadata["cost_usd"], metadata["total_cost_usd"], metadata["unit"]) == (0.2, 0.4, "words")
    assert "said" not in metadata


def test_a_fold_of_folds_is_marked():
    assert fold([verdict([1, 1]), verdict([1, 0.5])], 1).score.sample_means


def test_a_misnamed_sample_cannot_be_outvoted():
    assert fold([verdict(), verdict(), verdict(None, metadata={"misnamed": True})], 2 / 3).errored
