"""A week of pull requests on a model whose answers vary, with default settings."""

from statistics import fmean

import pytest

from benchmarks.week import play


@pytest.mark.long
def test_every_verdict_is_right_and_costs_little(sandbox):
    steps, actions = play(seed=0)
    assert [(step.name, step.told) for step in steps if not step.is_right] == [] and len(steps) == 16
    assert actions <= 4 and 1 <= fmean(step.calls for step in steps if step.calls) <= 1.5
