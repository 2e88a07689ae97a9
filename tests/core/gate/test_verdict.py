"""No change to the cases passes for a plain green."""

import json
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import Artifact, CaseResult
from digline.core.comparison.coverage import LostCase, lost_cases
from digline.core.comparison.edits import Fingerprints, edits_between
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunVerdict
from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.projection import project
from digline.core.policy import Policy
from digline.run import Case
from digline.run.fingerprints import case_details, suite_fingerprints
from tests.support.builders import Table, run_of, run_suite, suite_of, verdict

CHANGES = {
    "keep": lambda case: case,
    "drop": lambda case: None,
    "rename": lambda case: replace(case, id=f"{case.id}-new"),
    "respell": lambda case: replace(case, id=case.id.upper()),
    "suspend": lambda case: replace(case, suspended="later"),
    "ask another thing": lambda case: replace(case, vars={"asks": True}),
    "ask nothing": lambda case: replace(case, vars={}),
    "expect another thing": lambda case: replace(case, expected="no"),
    "expect nothing": lambda case: replace(case, expected=None),
    "give context": lambda case: replace(case, context=["a page"]),
    "add metadata": lambda case: replace(case, metadata={"tier": 0}),
    "label": lambda case: replace(case, label="negative"),
    "group": lambda case: replace(case, group="cards"),
    "make a canary": lambda case: replace(case, canary=True),
}
LOSING = {"drop", "rename", "respell", "suspend"}


def measured(cases, on):
    suite = suite_of(cases=cases, samples=2, min_agreement="2/2")
    details = [case_details(case, with_inputs=False) for case in cases]
    recorded = Fingerprints(
        suite_fingerprints(suite), {each.id: json.loads(each.digests) for each in details if each.digests}
    )
    return run_suite(suite, on=on), recorded


@given(
    st.lists(st.sampled_from(list(CHANGES)), min_size=1, max_size=12),
    st.integers(0, 30),
    st.builds(Policy, st.sampled_from(["rules", "evidence"]), may_lose=st.sampled_from([0, 0.1, 0.5, 1])),
)
def test_only_the_same_cases_give_a_plain_green(changes, untouched, policy):
    changes = changes + ["keep"] * untouched
    before = [Case(f"case-{n}", {"asks": 1}, "yes") for n in range(len(changes))]
    after = [changed for case, how in zip(before, changes, strict=True) if (changed := CHANGES[how](case))]
    (baseline, earlier), (run, now) = measured(before, 1), measured([*after, Case("added")], 2)
    judgement = Judgement.of(run, baseline, policy, edits=edits_between(now, earlier))

    lost = sum(how in LOSING for how in changes)
    for headline in (judgement.verdict, judgement.projected(Table()).verdict):
        assert (headline.tone == "not_worse") == (set(changes) == {"keep"})
        assert (headline.coverage.lost_cases, headline.edits.cases) == (
            lost,
            len(changes) - lost - changes.count("keep"),
        )
    for codec in (msgspec.json, msgspec.msgpack):
        assert codec.decode(codec.encode(judgement.verdict), type=RunVerdict) == judgement.verdict
    table = Table()
    alone = Judgement.of(project(run, table), project(baseline, table), policy).verdict
    assert (alone.coverage.lost_cases, alone.exit_code) == (lost, judgement.verdict.exit_code)


@pytest.mark.parametrize(
    ("scored", "tried", "may_lose", "exit_code"),
    [
        (100, 90, 0.1, 0),
        (100, 89, 0.1, 2),
        (30, 21, 0.3, 0),  # 9 / 30 is not 0.3 as a float
        (2, 1, 0.1, 0),
        (3, 1, 0.5, 2),
        (100, 99, 0, 2),
        (100, 1, 1, 0),
    ],
)
def test_how_many_cases_may_be_lost(scored, tried, may_lose, exit_code):
    run, baseline = (run_of(*[verdict()] * count) for count in (tried, scored))
    headline = Judgement.of(run, baseline, Policy(may_lose=may_lose)).verdict
    assert headline.exit_code == exit_code
    assert (headline.unjudged_causes, headline.cautions) == (
        (["coverage_lost"], []) if exit_code else ([], ["cases_lost"])
    )


def test_how_each_case_was_lost():
    erased = marker_for("x" * 21 + "A")
    baseline = run_of(
        *(CaseResult(id, [verdict()]) for id in ("Anna Verdi", "aside", "broken", erased, "gone")),
        CaseResult("never scored", suspended="later"),
    )
    run = run_of(
        CaseResult("anna  verdi ", [verdict()]),
        CaseResult("aside", suspended="later"),
        CaseResult("broken", [verdict(None)]),
    )
    assert lost_cases(run, baseline) == [
        LostCase("Anna Verdi", "absent", "anna  verdi "),
        LostCase("aside", "suspended"),
        LostCase("gone", "absent"),
    ]


def test_taking_a_pin_off_a_file_that_changed_is_a_caution():
    baseline = replace(run_of(verdict()), artifacts={"prompt": Artifact("a")}, pinned=("prompt",))
    run = replace(run_of(verdict(), on=2), artifacts={"prompt": Artifact("b")})
    found = Judgement.of(run, baseline).verdict
    assert (found.exit_code, found.tone, found.cautions) == (0, "loosened", ["pins_withdrawn"])
