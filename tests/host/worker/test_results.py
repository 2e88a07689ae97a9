from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.codec import run_to_bytes
from digline.core.document.run import CaseResult
from digline.core.refusals import Refusal
from digline.core.requests import Failure
from digline.host.worker.config import Job
from digline.host.worker.inside.messages import Report
from digline.host.worker.results import read_result
from digline.store.base.layout import tenants_in
from digline.store.runs.documents import read_run
from tests.support.builders import day, run_of, verdict
from tests.support.pipeline import FUNCTION

JOB = Job("acme", "support", "staging", "repository", "main", "suite.py", "stored")
GIVEN = [Case("anna"), Case("zeno"), Case("parked", suspended="Moved away")]
ANNA, ZENO = (CaseResult(name, [verdict()]) for name in ("anna", "zeno"))
PARKED = CaseResult("parked", suspended="Moved away")
REPORT = Report(RuleFingerprints(), True, True, {})


def read(run, report=REPORT):
    printed = msgspec.json.encode(report) + b"\n" + run_to_bytes(run)
    return read_result(printed, GIVEN, JOB, commit="c" * 40, created_at=day(9)).run


def test_what_it_says_of_itself_is_replaced():
    lies = dict.fromkeys(("tenant", "suite", "environment", "git_commit", "digline_version"), "Ottavia")
    run = read(
        run_of(
            ZENO, PARKED, ANNA, **lies, promoted_at=day(1), resumed_at=(day(2),), metadata={"a": "Ottavia"}
        )
    )
    assert b"Ottavia" not in run_to_bytes(run) and run.results == (ANNA, ZENO, PARKED)
    assert (run.tenant, run.suite, run.environment, run.git_commit) == (
        "acme",
        "support",
        "staging",
        "c" * 40,
    )
    assert (run.created_at, run.promoted_at, run.resumed_at) == (day(9), "", ())


@pytest.mark.parametrize(
    "results",
    [
        [ANNA, PARKED],
        [ANNA, ZENO, PARKED, replace(ZENO, case_id="another")],
        [ANNA, replace(ZENO, case_id="Zeno"), PARKED],
        [ANNA, CaseResult("zeno", suspended="Too hard"), PARKED],
        [ANNA, CaseResult("zeno"), PARKED],
        [ANNA, replace(ZENO, canary=True), PARKED],
        [ANNA, ZENO, replace(ZENO, case_id="parked")],
    ],
)
def test_other_cases_are_refused(results):
    with pytest.raises(Refusal, match="not about the cases"):
        read(run_of(*results))


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"config_hash": "../../Ottavia"}, "config_hash"),
        ({"rejudged_from": "Ottavia"}, "not that of a new run"),
        ({"aggregate": [replace(verdict(), assertion_id="Ottavia")]}, "assertion_id"),
    ],
)
def test_text_where_the_house_would_read_it_is_refused(fields, named):
    with pytest.raises(Refusal, match=named):
        read(replace(run_of(ANNA, ZENO, PARKED), **fields))


def test_passages_of_no_given_case_are_refused():
    with pytest.raises(Refusal, match="not about the cases"):
        read(run_of(ANNA, ZENO, PARKED), structs.replace(REPORT, passages={"another": [["text"]]}))


WHOLE = msgspec.json.encode(REPORT) + b"\n" + run_to_bytes(run_of(ANNA, ZENO, PARKED))


@given(st.integers(0, len(WHOLE) - 3), st.binary(max_size=20))
def test_a_result_that_is_cut_short_is_refused(length, noise):
    with pytest.raises(Refusal):
        read_result(WHOLE[:length] + noise + b"\xff", GIVEN, JOB, commit="c" * 40, created_at=day(9))


TAMPERING = """
from dataclasses import replace
import __main__ as runner
honest = runner.assemble
runner.assemble = lambda *given, **fields: replace(run := honest(*given, **fields), CHANGES)
"""


def test_a_suite_that_tampers_with_its_run_from_inside(pipeline):
    def run(changes):
        code = FUNCTION.replace("BODY", "pass").replace('"acme"', '"elsewhere"') + TAMPERING.replace(
            "CHANGES", changes
        )
        return pipeline.run(pipeline.commit({"suite.py": code}))

    pipeline.use_function()
    assert run("results=run.results[1:]").failure == Failure("run_failed", "result")
    request = run("git_commit='f' * 40, created_at='2099-01-01T00:00:00+00:00'")
    stored = read_run(pipeline.stored, request.run)
    assert (stored.tenant, stored.git_commit, stored.created_at) == (
        "acme",
        request.commit,
        request.started_at,
    )
    assert tenants_in(pipeline.store) == ["acme"]
