import json

import pytest
from hypothesis import given

from digline.core import CaseResult, Refusal, run_from_json, run_to_json
from digline.core.document.json_text import to_json
from digline.core.refusals import Unreadable
from tests.support.builders import run_of, verdict
from tests.support.old_documents import document_at
from tests.support.strategies import runs


@given(runs())
def test_documents_round_trip_byte_for_byte(run):
    written = run_to_json(run)
    assert run_from_json(written) == run
    assert run_to_json(run_from_json(written)) == written
    assert written == to_json(json.loads(written)).decode()


@given(runs())
def test_redacted_documents_round_trip(run):
    written = run_to_json(run, redacted=True)
    assert run_to_json(run_from_json(written)) == written


def test_the_present_schema_is_written_as_it_is_read():
    assert json.loads(run_to_json(run_from_json(json.dumps(document_at(21))))) == document_at(21)


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif path != ("schema_version",):
        yield path, value


@pytest.mark.parametrize("version", range(4, 21))
def test_an_older_schema_opens_with_nothing_lost_and_nothing_invented(version):
    old = document_at(version)
    upgraded = json.loads(run_to_json(run_from_json(json.dumps(old))))
    assert upgraded["schema_version"] == 21
    assert set(leaves(old)) <= set(leaves(upgraded)) <= set(leaves(document_at(21)))
    assert upgraded["results"][0]["verdicts"][0]["samples"] == [0.6, 0.8]
    assert ("modules_unchecked" in upgraded) is (version >= 20)


@pytest.mark.parametrize("version", [3, 22])
def test_another_schema_is_refused_by_its_number(version):
    with pytest.raises(Unreadable, match=f"schema {version}"):
        run_from_json(json.dumps(document_at(21) | {"schema_version": version}))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "",
        lambda text: "[]",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"score": 1.0', '"score": NaN'),
        lambda text: text.replace('"score": 1.0', '"score": 0.0'),
        lambda text: text.replace('"c1"', '"c0"'),
        lambda text: text.replace('"tenant"', '"surprise": 1, "tenant"'),
        lambda text: text.replace('"redacted": false', '"redacted": true'),
        lambda text: text.replace('"projected": false', '"projected": true'),
        lambda text: '{"schema_version": 4, "results": 3}',
    ],
)
def test_a_damaged_document_is_a_refusal(damage):
    with pytest.raises(Unreadable):
        run_from_json(damage(run_to_json(run_of(verdict(), verdict()))))


def test_a_document_saved_on_windows_reads_the_same():
    run = run_of(verdict())
    assert run_from_json(run_to_json(run).replace("\n", "\r\n").encode("utf-8-sig")) == run


def test_awkward_values_are_stored_as_strict_json():
    run = run_of(verdict(metadata={"n": float("nan"), "s": {2, 1}, "half": "\ud83d\0"}))
    stored = run_from_json(run_to_json(run)).results[0].verdicts[0].score.metadata
    assert stored == {"n": "nan", "s": ["1", "2"], "half": "\\ud83d\0"}


def test_a_repeated_case_is_refused():
    with pytest.raises(Refusal, match="more than once"):
        run_of(CaseResult("a"), CaseResult("a"))
