from itertools import product

import pytest

from digline.core.requests import Request, RequestState

# Stated a second time, so that a slip has to be made twice.
ALLOWED = {
    "worker": "queued>running queued>done queued>failed running>queued running>done running>failed",
    "owner": "queued>declined queued>cancelled running>cancelled",
}


@pytest.mark.parametrize("by", ALLOWED)
def test_a_request_makes_only_the_allowed_moves_and_ends_once(by):
    for start, to in product(RequestState, repeat=2):
        request = Request("id", "house", "ci", "then", state=start)
        if f"{start}>{to}" in ALLOWED[by].split():
            moved = request.moved(to, by, "now")
            assert (moved.state, moved.finished_at) == (to, "" if moved.is_open else "now")
        else:
            with pytest.raises(ValueError, match="cannot move"):
                request.moved(to, by, "now")
