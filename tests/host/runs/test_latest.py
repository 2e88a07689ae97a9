"""`latest` is the run that was meant, or it is refused."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from digline.host.runs.runner import run_suite
from digline.host.suites.checkout import SuiteOptions, open_checkout
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import read_run, write_run
from digline.store.runs.refused import refused_runs
from tests.support import editable as edits


def refused_everywhere(cli, editable, key, cause):
    """Returns what `compare` said. The run's key still works."""
    commands = [
        ("compare",),
        ("explain",),
        ("report", "--locale", "en"),
        ("project", "--run", "latest"),
        ("promote", "--run", "latest", "--replacing", editable.baseline),
    ]
    said = [cli(*command, expect=64).err for command in commands]
    assert all(cause in each for each in said)
    cli("compare", "--run", key)
    return said[0]


@pytest.mark.parametrize("recorded", [True, False], ids=["with its record", "from another program"])
@pytest.mark.parametrize(
    ("edit", "rule"),
    [
        (edits.REDEFINED, "short"),
        (('name="short"', 'name="short", tolerance=0.5'), "short"),
        (("[Polite(", '[Contains("no", name="added"), Polite('), "added"),
    ],
)
def test_a_rule_that_the_run_was_not_judged_by(cli, editable, stored, recorded, edit, rule):
    key = editable.run()
    if not recorded:
        DETAILS.file(stored, key).unlink()
    cli("compare")
    editable.edit(edit)
    refused_everywhere(cli, editable, key, f"was not judged by: {rule}.")
    cli("compare", "--name", "support")  # no suite is loaded


def test_a_checks_new_code_is_a_rule_that_the_run_was_not_judged_by(cli, editable):
    key = editable.run()
    editable.edit(edits.REWRITTEN)
    refused_everywhere(cli, editable, key, "was not judged by: polite.")


def test_a_rule_that_was_taken_out_does_not_refuse(cli, editable):
    editable.run()
    editable.edit((', Length(maximum=200, name="short")', ""))
    cli("compare")


def test_a_refused_attempt_holds_latest_back_until_the_next_run(cli, editable):
    key, server = editable.run(), editable.serve()
    Path("down").touch()
    cli("run", expect=64)
    assert "no route for person-0" in refused_everywhere(cli, editable, key, "The last attempt")
    assert json.loads(cli("list", "--json").out)["latest_refused"] == "refused"
    for role in ("owner", "house"):
        for path in ("/", editable.address, f"{editable.address}/runs/latest"):
            page = server.person(role).get(path).text
            assert "The run could not start" in page and "Nothing got worse" not in page
            assert ("no route for person-0" in page) == (role == "owner")
    secret = cli("token", "create", "--tenant", "acme").out.strip()
    reply = server.stranger(headers={"Authorization": f"Bearer {secret}"}).get(
        f"/api/v1{editable.address}/runs/latest/gate"
    )
    assert reply.status_code == 409 and "suite failed" in reply.text and "person-0" not in reply.text

    Path("down").unlink()
    editable.run()
    cli("compare")
    assert "The latest attempts that failed" in server.person("owner").get(editable.address).text


def test_a_suite_that_does_not_load_is_a_refused_attempt(cli, editable, stored):
    key = editable.run()
    editable.edit(("range(20)", "range(20"))
    cli("run", expect=64)
    editable.edit()
    refused_everywhere(cli, editable, key, "The last attempt")
    assert [each.cause for each in refused_runs(stored)] == ["not_loaded"]


@pytest.mark.parametrize("slip", [("--tenant", "other"), ("--label", "two\nlines"), ("--may-lose", "0")])
def test_a_slip_in_the_flags_is_no_attempt(cli, editable, slip):
    cli("run", *slip, expect=64)
    cli("compare")


def test_pruning_keeps_the_last_refusal_without_its_message(cli, editable, stored):
    Path("down").touch()
    cli("run", expect=64)
    cli("run", expect=64)
    cli("prune", "--keep-days", 0)
    assert [each.message for each in refused_runs(stored)] == [{}]
    cli("compare", expect=64)


def test_a_run_that_started_earlier_and_ended_later(cli, editable, tmp_path):
    checkout, meanwhile = open_checkout(SuiteOptions(tmp_path, tmp_path)), []
    slow = run_suite(checkout, on_plan=lambda plan: meanwhile.append(run_suite(checkout).key))
    assert slow.key in refused_everywhere(cli, editable, meanwhile[0], "Two runs overlapped")
    editable.run()
    cli("compare")


def test_a_run_from_the_future_does_not_hide_a_worse_one(cli, editable, stored):
    write_run(
        stored, ahead := replace(read_run(stored, editable.first), created_at="2999-01-01T00:00:00+00:00")
    )
    editable.run(edits.WORSE)
    assert f"digline delete --run {ahead.key}" in refused_everywhere(
        cli, editable, ahead.key, "in the future"
    )
    assert "1 of 20 cases got worse" in cli("run", "--compare", expect=1).out
    cli("delete", "--run", ahead.key)
    cli("compare", expect=1)


def test_another_target_is_no_other_rule(cli, editable):
    Path("other.py").write_text("from digline.run import Response\ndef target(case): return Response('yes')")
    key = editable.run(flags=("--target", "other.py"))
    assert editable.verdict()["cautions"] == []
    assert key in cli("promote", "--run", "latest", "--replacing", editable.first, "--target", "other.py").out
