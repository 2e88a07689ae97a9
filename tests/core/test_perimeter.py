"""Redaction, and the projection with its enumeration of every field."""

import json
from dataclasses import fields, replace

import msgspec
import pytest
from hypothesis import given

from digline.core import (
    Disclosure,
    Refusal,
    Run,
    SystemConfig,
    compare,
    project,
    redact,
    resolve_tokens,
    run_from_json,
    run_to_json,
    suite_deltas,
)
from digline.core.document.classification import CLASSIFICATION
from digline.core.document.schema import RunRecord
from digline.core.gate.judgement import Judgement
from digline.core.promotion import obstacles
from digline.store.name_table import minting, resolving
from tests.support.builders import Table, head, run_of, verdict
from tests.support.marked import MARKER, marked_run
from tests.support.strategies import runs


def structs_in(node):
    if isinstance(node, msgspec.inspect.StructType):
        yield node.cls
        children = [field.type for field in node.fields]
    else:
        children = [
            *getattr(node, "types", ()),
            *(getattr(node, n, None) for n in ("item_type", "value_type")),
        ]
    for child in filter(None, children):
        yield from structs_in(child)


def test_every_stored_field_is_classified():
    schema = {
        struct: set(struct.__struct_fields__) for struct in structs_in(msgspec.inspect.type_info(RunRecord))
    }
    assert schema == {struct: set(crossings) for struct, crossings in CLASSIFICATION.items()}
    assert {field.name for field in fields(Run) if field.compare} | {"schema_version"} == schema[RunRecord]


def test_only_four_fields_cross_as_free_text():
    free = {
        name
        for each in CLASSIFICATION.values()
        for name, crossing in each.items()
        if crossing.kind == "house"
    }
    assert free == {"tenant", "suite", "environment", "git_commit"}


def test_a_field_that_is_not_classified_is_refused(monkeypatch):
    monkeypatch.delitem(CLASSIFICATION[RunRecord], "judge_samples")
    with pytest.raises(Refusal, match="judge_samples"):
        project(run_of(verdict()), Table())


def test_no_string_of_the_owner_is_in_a_projection():
    run = marked_run()
    assert run_to_json(run).count(MARKER) > 30
    written = run_to_json(project(run, Table()))
    assert MARKER not in written and "314159265358979" not in written
    assert run.aggregate[1].assertion_id not in written


def plantings(value):
    """The document with a name put in each place in turn: for a value, for a key, and as one more entry."""
    yield MARKER
    if isinstance(value, dict):
        yield {**value, MARKER: 1}
        for key in value.keys() - {"tenant", "suite", "environment", "git_commit"}:
            yield from ({**value, key: planted} for planted in plantings(value[key]))
    elif isinstance(value, list):
        yield [*value, MARKER]
        for index, item in enumerate(value):
            yield from ([*value[:index], planted, *value[index + 1 :]] for planted in plantings(item))


def test_a_projection_with_a_name_anywhere_is_refused():
    document = json.loads(run_to_json(project(marked_run(), Table())))
    assert run_from_json(json.dumps(document)).projected
    forgeries = list(plantings(document))
    assert len(forgeries) > 150
    for forged in forgeries:
        with pytest.raises(Refusal):
            run_from_json(json.dumps(forged))


@pytest.mark.parametrize(
    "forge",
    [
        lambda run: replace(run, name_table=None),
        lambda run: replace(run, redacted=False),
        lambda run: replace(run, projected=False),
        lambda run: replace(run, metadata={"n": 1}),
        lambda run: replace(run, results=run.results[::-1]),
        lambda run: replace(run, aggregate=[replace(run.aggregate[0], reason="why")]),
        lambda run: replace(run, aggregate=[replace(run.aggregate[0], assertion_id="free form")]),
        lambda run: replace(
            run,
            aggregate=[replace(v := run.aggregate[0], score=replace(v.score, metadata={"considered": 99}))],
        ),
    ],
)
def test_the_flag_is_verified_when_a_run_is_built(forge):
    with pytest.raises(Refusal, match="marked projected"):
        forge(project(marked_run(), Table()))


def test_a_number_that_could_spell_a_name_does_not_cross():
    run = run_of(verdict(metadata={"samples": int.from_bytes(b"Anna Rossi"), "claims_total": 3, "length": 5}))
    assert project(run, Table()).results[0].verdicts[0].score.metadata == {"claims_total": 3}


def test_a_version_with_free_text_in_it_is_left_out():
    assert project(run_of(verdict(), digline_version="0.34.0+anna"), Table()).digline_version == ""


def test_each_answer_leaves_a_placeholder():
    document = json.loads(run_to_json(project(marked_run(), Table())))
    assert sorted(len(case.get("responses", [])) for case in document["results"]) == [0, 0, 2]
    assert {json.dumps(r) for case in document["results"] for r in case.get("responses", [])} == {
        '{"withheld": true}'
    }


@given(runs(), runs())
def test_projections_gate_as_the_clear_documents_do(run, baseline):
    table = Table()
    projected = project(run, table), project(baseline, table)
    clear, found = head(run, baseline), head(*projected)
    assert (found.counts, found.exit_code, found.unjudged_causes) == (
        clear.counts,
        clear.exit_code,
        clear.unjudged_causes,
    )
    assert sorted(r.expansion for r in suite_deltas(*projected)) == sorted(
        r.expansion for r in suite_deltas(run, baseline)
    )


def test_a_calibration_band_still_binds():
    run = marked_run(calibration_score=0.95)
    assert sum(case.out_of_band for case in project(run, Table()).results) == 1
    assert not any(case.out_of_band for case in project(marked_run(), Table()).results)


def test_projections_pair_only_with_their_own_kind_and_table():
    run = run_of(verdict())
    with pytest.raises(Refusal, match="different name tables"):
        compare(project(run, Table()), project(run, Table()))
    with pytest.raises(Refusal, match="has names"):
        compare(project(run, Table()), run)


def test_a_projection_is_neither_projected_again_nor_promoted():
    projected = project(run_of(verdict()), Table())
    assert "projected run cannot be a baseline" in str(obstacles(Judgement.of(projected, None))[0])
    with pytest.raises(Refusal, match="already"):
        project(projected, Table())


def test_tokens_resolve_to_the_names_and_values_they_stood_for(stored):
    run = marked_run()
    with minting(stored) as mint:
        projected = project(run, mint)
    with resolving(stored) as names:
        resolved = resolve_tokens(projected, names)
        with pytest.raises(Refusal, match="name table"):
            resolve_tokens(project(run, Table()), names)
    assert {delta.outcome for delta in compare(resolved, run).deltas} == {"unchanged"}
    assert {v.name for v in resolved.verdicts()} == {v.name for v in run.verdicts()}
    assert resolved.target_config == redact(run).target_config
    assert (resolved.pinned, resolved.modules_unchecked) == (run.pinned, run.modules_unchecked)


def test_redaction_keeps_numbers_case_ids_and_only_what_is_disclosed():
    run = replace(marked_run(), metadata={"ticket": "T-1", "customer": "Anna"})
    bare, open_ = redact(run), redact(run, Disclosure({"said"}, {"ticket"}, artifacts=True))
    assert [case.case_id for case in bare.results] == [case.case_id for case in run.results]
    assert "said" not in bare.results[0].verdicts[0].score.metadata
    assert "said" in open_.results[0].verdicts[0].score.metadata
    assert (bare.metadata, open_.metadata, open_.artifacts) == ({}, {"ticket": "T-1"}, run.artifacts)
    for payload in ("reason", "answer", "question", "suspension", "host"):
        assert f"{MARKER}-{payload}" not in run_to_json(open_)
    assert f"{MARKER}-text" not in run_to_json(bare) and "c" * 64 not in run_to_json(bare)


@pytest.mark.parametrize(
    ("endpoint", "withheld"),
    [
        ({}, ("fingerprint",)),
        ({"base_url": "u"}, ("base_url", "fingerprint", "input_per_mtok", "resolved_model")),
    ],
)
def test_what_describes_the_owners_deployment_is_withheld(endpoint, withheld):
    values = {"model": "m", "fingerprint": "f", "resolved_model": "r", "input_per_mtok": 1, **endpoint}
    assert redact(run_of(target_config=SystemConfig(values))).target_config.withheld == withheld
