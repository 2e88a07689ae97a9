"""What a report shows of an edit, and that approving it takes a tick."""

import html
from typing import get_args

import pytest

from digline.core.gate.verdict import Caution
from digline.store.runs.details import DETAILS
from tests.support import editable as edits

DISCLOSING = ("Disclosure()", "Disclosure(artifacts=True)")


@pytest.mark.parametrize(
    ("edit", "consent", "to_the_owner", "to_both"),
    [
        (
            edits.EDITED,
            "cases_edited",
            ["person-3", "asks: a loan", "asks: a card"],
            "Cases that were edited",
        ),
        (edits.REWRITTEN, "code_changed", ["polite</bdi></strong>: the code"], "Code that changed"),
        (DISCLOSING, "code_changed", [], "what the suite may disclose changed"),
        (edits.REDEFINED, "rules", ["maximum went from 200 to 500"], "this rule was redefined"),
        (edits.ONE_LOST, "cases_lost", ["person-19"], "Cases that were not tried"),
        (edits.MOST_LOST, "cases_lost", ["person-19"], "Cases that were not tried"),
        (edits.ELSEWHERE, "other_environment", [], "<bdi>staging</bdi>"),
    ],
)
def test_each_is_shown_and_needs_a_tick(editable, edit, consent, to_the_owner, to_both):
    run, server = f"{editable.address}/runs/{editable.run(edit)}", editable.serve()
    owner = server.person("owner")
    named, nameless = (html.unescape(each.get(run).text) for each in (owner, server.person("house")))
    assert to_both in named and to_both in nameless and "tightened" not in named
    assert all(each in named and each not in nameless for each in to_the_owner)
    assert owner.submit(f"{run}/promote", reason="Wanted").status_code == 400
    assert owner.submit(f"{run}/promote", reason="Wanted", accept=consent).status_code == 303


def test_json_keeps_both_rows_of_a_redefined_check(editable):
    editable.run(edits.REDEFINED)
    assert sorted(row["outcome"] for row in editable.verdict()["suite_deltas"]) == ["missing", "new"]


def test_an_edited_case_still_gates(editable):
    editable.run(edits.EDITED, (edits.WORSE[0], edits.WORSE[1].replace("person-0", "person-3")))
    assert editable.verdict(expect=1)["cautions"] == ["cases_edited"]


def test_a_baseline_with_no_record_says_that_edits_are_not_known(editable, stored):
    editable.run(edits.EDITED)
    DETAILS.file(stored, editable.first).unlink()
    verdict = editable.verdict()
    assert verdict["edits_unknown"] and "since the baseline is not recorded" in verdict["sentence"]


def test_a_damaged_record_is_not_taken_for_no_edit(cli, editable, stored):
    DETAILS.file(stored, editable.run(edits.EDITED)).write_text("{")
    assert "details" in cli("compare", expect=64).err


def test_inputs_are_kept_only_with_answers_and_an_edit_shows_without_them(cli, editable, stored):
    unrecorded = editable.run(edits.EDITED, ("record_responses=True", "record_responses=False"))
    pruned = editable.run(edits.EDITED)
    cli("prune", "--answers-days", 0)
    for key in (unrecorded, pruned):
        assert b"a card" not in DETAILS.file(stored, key).read_bytes()
        assert editable.verdict("--run", key)["cautions"] == ["cases_edited"]


def test_several_cautions_are_counted_and_listed(editable):
    key = editable.run(edits.LOOSENED, edits.ONE_LOST, edits.EDITED, edits.REWRITTEN, edits.ELSEWHERE)
    verdict = editable.verdict()
    assert [*verdict["cautions"], "behind_baseline", "pins_withdrawn"] == list(get_args(Caution))[:7]
    assert verdict["state"] == "loosened"
    assert verdict["sentence"].startswith("Not worse, with 5 cautions.")
    page = editable.serve().person("owner").get(f"{editable.address}/runs/{key}").text
    assert page.partition('class="warnings points"')[2].partition("</ul>")[0].count("<li>") == 5


def test_a_new_case_that_fails_is_named_and_is_not_said_to_need_nothing(cli, editable):
    key = editable.run(("range(20)", "range(21)"), (edits.WORSE[0], edits.WORSE[1].replace("-0", "-20")))
    assert "person-20: polite." in cli("compare").out
    assert (
        "Read the cases that fail."
        in editable.serve().person("owner").get(f"{editable.address}/runs/{key}").text
    )
