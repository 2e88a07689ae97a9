import json

import pytest

from digline.store.baselines.policies import POLICIES
from tests.support import editable as edits
from tests.support.builders import day


def policy(cli, *flags):
    printed = json.loads(cli("policy", "--json", *flags).out)
    return printed["gate"], printed["false_alarms"], printed["may_lose"]


def test_each_change_is_kept_and_logged_with_both_values(cli, editable):
    assert policy(cli) == ("evidence", 0.02, 0.1)
    cli("policy", "--gate", "rules", "--false-alarms", 0.01)
    assert policy(cli, "--may-lose", 0, "--gate", "rules") == policy(cli) == ("rules", 0.01, 0)
    log = cli("activity").out
    assert log.count("Changed the") == 3 and "that may be lost from 10% to 0%" in log
    cli("activity", "--verify")


@pytest.mark.parametrize(
    "slip",
    [
        ("--may-lose", "10"),
        ("--may-lose", "nan"),
        ("--may-lose", "10%"),
        ("--false-alarms", "0"),
        ("--gate", "x"),
        ("--most-calls", "0"),
    ],
)
def test_a_bad_value_changes_nothing(cli, editable, slip):
    assert slip[1] in cli("policy", "--gate", "rules", *slip, expect=64).err
    assert policy(cli) == ("evidence", 0.02, 0.1)


@pytest.mark.parametrize(
    ("past", "now"),
    [
        ([("rules", 0.05)], ("evidence", 0.02)),
        ([("evidence", 0.05)], ("evidence", 0.02)),
        ([("evidence", 0.01), ("rules", 0.05)], ("rules", 0.05)),
    ],
)
def test_what_nobody_chose_in_version_1_gets_the_new_default(cli, editable, stored, past, now):
    periods = [
        {"since": day(n), "policy": {"gate": gate, "false_alarms": rate, "may_lose": 0.25}}
        for n, (gate, rate) in enumerate(past, 1)
    ]
    POLICIES.write(stored, json.dumps({"policy_version": 1, "periods": periods}).encode())
    assert policy(cli) == (*now, 0.25)


@pytest.mark.parametrize(
    "command", [("compare",), ("explain",), ("report", "--locale", "en"), ("run", "--compare")]
)
def test_a_flag_overrides_it_for_one_call_and_says_so(cli, editable, command):
    editable.run(edits.MOST_LOST)
    assert "policy was overridden: --may-lose" in cli(*command, "--may-lose", 1).out
    assert "overridden" not in cli(*command, "--may-lose", 0.1, expect=2).out


def test_a_damaged_policy_is_not_taken_for_the_default(cli, editable, stored):
    editable.run(edits.ONE_LOST)
    cli("policy", "--may-lose", 0)
    POLICIES.file(stored).write_text("{")
    assert "support.json" in cli("compare", expect=64).err
    assert "Not worse" not in cli("list").out + editable.serve().person("owner").get("/").text


def test_under_the_evidence_gate_an_unchanged_system_is_green_and_a_fall_is_not(cli, rerun):
    rerun(1)
    cli("compare", "--gate", "rules", expect=1)
    assert cli("compare").out.startswith("Not worse.") and "Not worse." in cli("list").out
    assert "Unsteady cases" in cli("report", "--locale", "en").out
    rerun(2, SKILL=0.3)
    cli("compare", expect=1)


def test_facts_that_are_carried_by_hand_give_the_house_the_owners_verdict(cli, editable):
    editable.run(edits.ONE_LOST, edits.EDITED)
    for name in ("baseline", "latest"):
        cli("project", "--run", name, "--out", f"{name}.json", "--facts", f"{name}-facts.json")
    cli("adopt", "baseline.json", "--facts", "baseline-facts.json")
    assert "edited since the baseline is not recorded" in cli("gate", "latest.json").out
    assert "1 case was edited" in cli("gate", "latest.json", "--facts", "latest-facts.json").out
    assert "another run" in cli("gate", "latest.json", "--facts", "baseline-facts.json", expect=64).err
    assert "not a file of facts" in cli("gate", "latest.json", "--facts", "latest.json", expect=64).err
    cli("policy", "--may-lose", 0)
    cli("project", "--run", "latest", "--out", "latest.json", "--facts", "latest-facts.json")
    cli("gate", "latest.json", "--facts", "latest-facts.json", expect=2)


def test_an_older_baseline_at_the_house_does_not_pass_what_the_owners_stops(cli, editable):
    larger = ("range(20)", "range(21)")
    cli("project", "--out", "baseline.json")
    cli("adopt", "baseline.json")
    editable.approve(editable.run(larger))
    for rude, expect, said in (
        ("nobody", 0, "has another baseline"),
        ("person-20", 64, "does not pass against"),
    ):
        editable.run(larger, (edits.WORSE[0], edits.WORSE[1].replace("person-0", rude)))
        cli("project", "--run", "latest", "--out", "run.json", "--facts", "facts.json")
        done = cli("gate", "run.json", "--facts", "facts.json", expect=expect)
        assert said in done.out + done.err


def test_a_clear_rise_is_not_put_down_to_chance(cli, rerun):
    rerun(1, SKILL=1)
    out = cli("compare", "--gate", "evidence").out
    assert "This run is better than the baseline" in out
