"""Whatever a file holds, it is refused, or it is a run on which every command can work."""

import contextlib
import json
import random
from collections import Counter
from dataclasses import asdict, replace

import pytest

from digline.core import Refusal, Score, run_from_json, run_to_json
from digline.core.comparison.diff import diff
from digline.core.document.json_text import to_json
from digline.core.document.run import CaseResult, run_record
from digline.core.gate.facts import facts
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.projection import project
from digline.core.promotion import obstacles
from digline.core.refusals import Unreadable
from digline.report import render_html
from tests.support.builders import Table, run_of, verdict
from tests.support.marked import marked_run
from tests.support.old_documents import document_at

ATTEMPTS = 600
ODD = [
    None,
    True,
    0,
    -1,
    0.5,
    1e308,
    -1e308,
    2**63,
    10**400,
    "",
    "x",
    "\0",
    "\ud83d",
    [],
    [[]],
    [1, "a"],
    {},
    {"": {}},
]


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def with_a_value_changed(text, chance):
    document = json.loads(text)
    holder, key = chance.choice(list(places(document)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = chance.choice([*ODD, nested(150), nested(600)])
    return json.dumps(document)


def with_bytes_changed(text, chance):
    data, at = text.encode(), chance.randrange(len(text))
    return data[:at] + chance.randbytes(chance.randrange(3)) + data[at + chance.choice([0, 1, 1, 40]) :]


def put_to_work(run, other, *, rendering):
    assert run_to_json(run_from_json(written := run_to_json(run))) == written
    for one, two in ((run, other), (other, run)):
        judgement = Judgement.of(one, two)
        facts(judgement)
        obstacles(Judgement.of(one, two))
        if rendering:
            render_html(judgement.comparison, one, two, locale="it")
    project(run, Table())
    diff(run, other)


@pytest.mark.parametrize("change", [with_a_value_changed, with_bytes_changed])
def test_only_refusals_come_out(change):
    chance, outcomes = random.Random(21), Counter()
    seeds = [run_to_json(marked_run()), run_to_json(project(marked_run(), Table()))]
    seeds += [json.dumps(document_at(version)) for version in (4, 8, 16, 21)]
    for attempt in range(ATTEMPTS):
        seed = chance.choice(seeds)
        try:
            run = run_from_json(change(seed, chance))
        except Unreadable:
            outcomes["refused"] += 1
            continue
        outcomes["read"] += 1
        with contextlib.suppress(Refusal):
            put_to_work(run, run_from_json(seed), rendering=attempt % 4 == 0)
    assert min(outcomes["refused"], outcomes["read"]) > ATTEMPTS / 20


def test_metadata_is_held_to_the_limit_on_nesting():
    deepest = run_of(verdict(metadata={"m": nested(199)}), metadata={"m": nested(199)})
    assert run_from_json(run_to_json(deepest)) == deepest
    with pytest.raises(Refusal, match="200 levels"):
        Score("check", 1.0, {"m": nested(200)})
    with pytest.raises(Unreadable, match="200 levels"):
        run_from_json(json.dumps(document_at(21) | {"metadata": {"m": nested(200)}}))


def test_a_faulty_verdict_is_named_by_its_place():
    document = json.loads(run_to_json(run_of(verdict(), verdict())))
    document["results"][1]["verdicts"][0]["score"] = "high"
    with pytest.raises(Unreadable, match=r"results\[1\].verdicts\[0\].score"):
        run_from_json(json.dumps(document))


@pytest.mark.parametrize("cases", [0, 1, 200, 201, 450])
def test_a_document_written_in_parts_is_the_one_written_whole(cases):
    run = replace(run_of(verdict()), results=[CaseResult(f"c{n}", [verdict()]) for n in range(cases)])
    run = replace(run, metadata={"results": [], "text": '\n  "results": []'})
    assert run_to_json(run).encode() == to_json(run_record(run))


def test_a_check_can_treat_a_verdict_as_a_frozen_dataclass():
    given = verdict()
    assert asdict(replace(given, assertion_id="other"))["assertion_id"] == "other"
    with pytest.raises(Refusal, match="from 0 to 1"):
        replace(given.score, score=2.0)
    with pytest.raises(AttributeError):
        given.status = "fail"
