"""The worker makes the record and settles doubts, with nobody asking."""

import pytest

from digline.core.answers import short_of_record
from digline.store.baselines.baseline import read_baseline

COUNTING = """
import urllib.request; urllib.request.urlopen(os.environ['MODEL'])
sys.calls = [*getattr(sys, "calls", ()), case.id]
if case.vars["name"] == "Zeno" and sys.calls.count(case.id) <= int(open("failures").read()):
    return Response("Go away")
"""


@pytest.fixture
def approved(pipeline):
    pipeline.commit({"failures": "0"})
    pipeline.use_function(COUNTING)
    return pipeline.with_baseline("tokens")


def test_the_record_is_made_first_and_a_request_then_tells_unsteady_from_worse(pipeline, approved):
    assert short_of_record(read_baseline(pipeline.stored).results)
    green = pipeline.verdict(pipeline.pull_request({"failures": "2"}), expect=0)
    assert not short_of_record(read_baseline(pipeline.stored).results)
    assert len(pipeline.model.calls) == 3 * 5 + 3 + 2 and len(pipeline.requests()) == 2
    assert "1 unsteady case" in green.out and "at most 2 runs in 100" in green.out

    red = pipeline.verdict(pipeline.pull_request({"failures": "99"}), expect=1)
    assert "right 5 of 5 times before" in red.out and "Zeno" not in red.out + red.err


def test_a_doubt_that_an_approval_brings_is_settled(pipeline):
    pipeline.commit({"failures": "0"})
    pipeline.use_function(COUNTING)
    broken = pipeline.pull_request({"failures": "99"})
    key = pipeline.run(broken).run
    pipeline.with_baseline()
    assert "still in doubt" in pipeline.ask(broken, expect=2).out
    pipeline.work()
    pipeline.ask(broken, expect=1)
    assert {each["run"] for each in pipeline.requests() if each["commit"] == broken} == {key}
