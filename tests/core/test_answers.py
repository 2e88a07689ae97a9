import pytest
from msgspec import structs

from digline.core.answers import usually_fails
from digline.core.verdicts import LATER_SCORES
from tests.support.builders import verdict


@pytest.mark.parametrize(
    ("first", "later", "fails"),
    [(0.0, [], True), (1.0, [], False), (0.0, [1, 1, 0, 1], False), (1.0, [0, 0, 0, 1], True)],
)
def test_a_known_failure_fails_most_of_its_record(first, later, fails):
    one = verdict(first)
    recorded = structs.replace(one, score=structs.replace(one.score, metadata={LATER_SCORES: later}))
    assert usually_fails(recorded) == fails
