import json
import math

import pytest

from digline.store.runs.details import RunDetails
from tests.support.result_files import (
    deflated,
    inspect_json,
    inspect_members,
    outcomes,
    sample,
    zip_of,
    zstandard_zip,
)

SAMPLES = [sample(id, epoch, scores={"includes": "CI"[epoch - 1]}) for id in (2, "a") for epoch in (2, 1)]


def test_every_form_of_a_log_gives_the_same_results(bring, stored):
    run = bring("inspect", inspect_json(*SAMPLES))
    assert [(case.case_id, case.verdicts[0].score.samples) for case in run.results] == [
        ("2", (1, 0)),
        ("a", (1, 0)),
    ]
    assert run.target_config.values == {
        "provider": "openai",
        "model": "small",
        "resolved_model": "small-2026",
    }
    assert (run.results[0].responses[0].output, run.usage.target.tokens.input_tokens) == ("È qui", 28)
    assert RunDetails(stored, run.key).notes()["a"].expected == "Qui"
    members = inspect_members(*SAMPLES[::-1])
    superseded = [(members[0][0], b"an earlier attempt"), *members]
    for data in (
        deflated(members),
        zstandard_zip(superseded),
        inspect_json(*SAMPLES).decode().encode("utf-16"),
    ):
        assert bring("inspect", data).results == run.results


def test_values_of_every_type(bring):
    scored = {"c": "C", "p": "P", "i": "I", "n": "N", "yes": "Yes", "no": False, "text": "0.25"}
    unscored = {"nan": math.nan, "null": None, "word": "maybe", "high": 4, "huge": 10**400, "empty": {}}
    nested = {"multi": {"a": 1, "b": math.nan}, "list": [0.5]}
    run = bring("inspect", inspect_json(sample("a", scores=scored | unscored | nested)))
    assert outcomes(run)["a"] == {
        "c": 1,
        "p": 0.5,
        "i": 0,
        "n": 0,
        "yes": 1,
        "no": 0,
        "text": 0.25,
        **dict.fromkeys(unscored),
        "multi.a": 1,
        "multi.b": None,
        "list.1": 0.5,
    }


def test_what_inspect_leaves_out_of_its_metrics_is_an_error(bring):
    good = {"includes": "C", "tone": 1}
    samples = [
        *(sample(id, scores=good) for id in ("fine", "failed once", "unscored", "cut short")),
        sample("fine", 2, scores=good),
        sample("failed once", 2, scores={}, error={"message": "RuntimeError('down')"}),
        sample("unscored", 2, scores={"includes": "C"}),
    ]
    ids = ["fine", "failed once", "unscored", "cut short", "never begun"]
    members = inspect_members(*samples, ids=ids, epochs=2, status="started")
    unfinished = [(name.replace("header", "_journal/start"), data) for name, data in members]
    errors = {"includes": None, "tone": None}
    assert outcomes(bring("inspect", zstandard_zip(unfinished))) == {
        "fine": {"includes": 1, "tone": 1},
        "unscored": {"includes": 1, "tone": None},
        **dict.fromkeys(["failed once", "cut short", "never begun"], errors),
    }


def test_a_log_in_which_nothing_was_judged_exits_2(bring):
    assert bring(
        "inspect", inspect_json(sample(1, scores={}, error={"message": "down"})), expect=2
    ).nothing_judged


def test_messages_and_attachments_become_text(bring):
    asked = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "attachment://1"}]}]
    output = {"choices": [{"message": {"content": "attachment://2"}}]}
    long = sample("a", scores={"s": 1}, input=asked, output=output, attachments={"1": "Why?", "2": "Because"})
    (answer,) = bring("inspect", inspect_json(long)).results[0].responses
    assert (answer.input, answer.output) == ("user: Why?", "Because")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (inspect_json(ids=["a"]), "has no samples"),
        (inspect_json(*SAMPLES)[:-9], "or it is damaged"),
        (zstandard_zip(inspect_members(*SAMPLES))[:-30], "or it is damaged"),
        (zip_of([("header.json", b"not packed", 0, 9)]), "or it is damaged"),
        (deflated([("notes.txt", b"")]), "no header.json"),
        (b'{"results": {"results": []}}', "not a result file that Inspect wrote"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_trusted_stores_nothing(bring, tmp_path, data, said):
    assert said in bring("inspect", data, expect=64)
    assert not (tmp_path / ".digline").exists()


def test_a_declared_scorer_that_scored_nothing_is_an_error(bring):
    log = json.loads(inspect_json(sample("a", scores={"includes": "C", "tone": 1})))
    log["eval"]["scorers"] = [{"name": name} for name in ("inspect_ai/includes", "tone", "includes")]
    assert outcomes(bring("inspect", json.dumps(log).encode())) == {
        "a": {"includes": 1, "tone": 1, "includes1": None}
    }


def test_a_scorer_of_several_values_that_gives_none_fails_only_that_sample(bring):
    log = inspect_json(sample("a", scores={"multi": {"x": 1}}), sample("b", scores={"multi": math.nan}))
    assert outcomes(bring("inspect", log)) == {"a": {"multi.x": 1}, "b": {"multi.x": None}}


def test_an_invalidated_sample_is_an_error(bring):
    void = sample("b", scores={"s": "C"}, invalidation={"author": "anna", "reason": "it saw the answer"})
    run = bring("inspect", zstandard_zip(inspect_members(sample("a", scores={"s": "C"}), void)))
    assert outcomes(run) == {"a": {"s": 1}, "b": {"s": None}}
    assert "it saw the answer" in run.results[1].verdicts[0].reason
    log = json.loads(inspect_json(*SAMPLES)) | {"invalidated": True}
    assert "invalidated" in bring("inspect", json.dumps(log).encode(), expect=64)


def test_epochs_that_are_not_reduced_to_their_mean_are_refused(bring):
    def reduced(samples, *reducers):
        log = json.loads(inspect_json(*samples))
        log["eval"]["config"]["epochs_reducer"] = reducers
        return json.dumps(log).encode()

    assert "with at_least_2" in bring("inspect", reduced(SAMPLES, "at_least_2"), expect=64)
    assert outcomes(bring("inspect", reduced(SAMPLES, "max", "mean")))["a"] == {"includes": 0.5}
    assert outcomes(bring("inspect", reduced([SAMPLES[-1]], "max")))["a"] == {"includes": 1}


def test_two_samples_of_one_id_are_refused(bring):
    log = inspect_json(sample(1, scores={"s": "I"}), sample("1", scores={"s": "C"}))
    assert "Two samples have the id '1'" in bring("inspect", log, expect=64)
