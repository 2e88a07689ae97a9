import json

import pytest

from digline.store.runs.documents import RUNS


def study(cli, *flags):
    return json.loads(cli("noise", "--json", *flags).out)


def test_it_reads_the_runs_of_one_configuration(cli, rerun):
    others = [rerun(1, MODEL="other"), rerun(1, PROMPT="reworded"), rerun(1, THRESHOLD=0.1)]
    others.append(cli("rejudge", "--run", rerun(1)).out.strip())
    latest = rerun(2)
    found = study(cli)
    assert len(found["runs"]) == 3 and found["runs"][0] == latest and found["left_out"] == 3
    assert not set(others) & set(found["runs"])
    assert found["rules"] == {"pairs": 6, "red": 6, "unjudged": 0} and found["evidence"]["red"] == 0
    assert found["unstable"] and all(
        0 < case["passed"] < case["attempts"] == 15 for case in found["unstable"]
    )
    assert len(study(cli, "--last", 2)["runs"]) == 2
    assert study(cli, "--run", others[0], "--run", latest)["runs"] == [others[0], latest]
    assert "different rules" in cli("noise", "--run", others[2], "--run", latest, expect=64).err
    out = cli("noise").out
    assert "--gate rules: red on 6 of 6 pairs" in out and "\x1b" not in out


def test_a_smaller_fall_needs_more_samples(cli, rerun):
    (check,) = study(cli)["checks"]
    falls = (check["detectable"], 0.1, 0.001)
    now, more, never = (study(cli, "--fall", fall)["checks"][0]["samples_needed"] for fall in falls)
    assert now == check["samples"] == 5 and more > 20 and never is None
    assert "This takes two runs" in cli("noise").out


def test_a_damaged_run_is_named_and_passed_over(cli, rerun, stored):
    damaged = rerun(1)
    rerun(2)
    RUNS.file(stored, damaged).write_text("{")
    finished = cli("noise", "--json")
    assert damaged in finished.err and json.loads(finished.out)["damaged"] == 1


def test_single_samples_show_noise_only_between_runs(cli, measure):
    measure()
    assert "Not known" in cli("noise").out
    measure("yes yes no")
    assert study(cli)["unstable"] == [{"case_id": "carla", "check": "contains", "passed": 1, "attempts": 2}]


@pytest.mark.parametrize(
    "flags", [("--fall", "0"), ("--fall", "5"), ("--false-alarms", "1"), ("--last", "0")]
)
def test_a_number_out_of_range_is_refused(cli, measure, flags):
    measure()
    cli("noise", *flags, expect=64)
