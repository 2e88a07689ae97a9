import pytest

from digline.core import Contains
from digline.core.evidence.controls import discounted
from digline.run import Case, Response, Suite, execute

CHECKS = [Contains("a", name="a"), Contains("b", name="b")]


def answering(text):
    suite = Suite("acme", "ci", "support", CHECKS, [Case("one")])
    return execute(suite, lambda case: Response(text), created_at="2026-03-01T09:00:00+00:00")


@pytest.mark.parametrize(
    ("approved", "control", "run", "found"),
    [
        ("ab", "a", "a", {"one": ("b",)}),
        ("ab", "a", "-", {"one": ("b",)}),  # the other check is the run's own fault
        ("ab", "-", "-", {"one": ("a", "b")}),
        ("ab", "a", "ab", {}),  # the run mends it
        ("ab", "ab", "a", {}),
        ("a", "a", "a", {}),  # a known failure
        ("a", "ab", "a", {}),  # a gain that was lost
    ],
)
def test_only_a_fall_that_the_control_shares_is_discounted(approved, control, run, found):
    assert discounted(answering(run), answering(approved), answering(control).results) == found
