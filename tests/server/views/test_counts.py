from dataclasses import replace

import pytest

from digline.core.gate.opaque_ids import opaque_id
from digline.core.policy import RequestPolicy
from digline.host.activity import Actor
from digline.host.requests.rules import set_request_policy
from digline.store.baselines.policies import REQUEST_POLICIES, change_request_policy
from tests.support.builders import day
from tests.support.marked import marked
from tests.support.site import visitor


@pytest.fixture
def counted(site):
    set_request_policy(
        site.stored, lambda rules: replace(rules, house_sees="counts"), Actor(site.root, "anna")
    )
    return site


def test_the_house_gets_the_state_and_the_counts_under_an_opaque_id(counted):
    api, house = visitor(counted, "house's token"), counted.person("house")
    runs = f"/api/v1{counted.suite}/runs"
    newest, baseline = api.get(runs).json()["runs"]
    assert (newest["key"], newest["state"], newest["worse_cases"]) == (opaque_id(counted.worse), "worse", 1)
    assert api.get(f"{runs}/latest/gate").json()["exit_code"] == 1
    assert api.get(f"{runs}/{baseline['key']}").json() == api.get(f"/api/v1{counted.suite}/baseline").json()
    for path in ("/", counted.suite, f"{counted.suite}/runs/latest", f"{counted.suite}/runs/{newest['key']}"):
        assert "1 case got worse." in house.get(path).text
    assert marked("case") in counted.person("reader").get(f"{counted.suite}/runs/{newest['key']}").text


def test_no_question_confirms_a_key_or_searches_for_a_score(counted):
    api, runs = visitor(counted, "house's token"), f"/api/v1{counted.suite}/runs"
    assert {
        api.get(f"{runs}/{guess}/gate").status_code for guess in (counted.worse, counted.worse[:-1], "x")
    } == {404}
    assert api.get(f"{runs}/latest/gate", params={"gate": "evidence", "false_alarms": 0.3}).status_code == 403


def test_a_damaged_choice_shows_the_house_the_least(site):
    REQUEST_POLICIES.write(site.stored, b"{")
    assert visitor(site, "house's token").get(f"/api/v1{site.suite}/runs/latest").status_code == 403


def test_the_owner_gets_from_the_houses_log_to_the_run(counted):
    reply = counted.person("owner").submit(
        f"{counted.suite}/resolve", text=f"Worse.\nRun {opaque_id(counted.worse)}"
    )
    assert f'/runs/{counted.worse}"' in reply.text


def test_findings_holds_back_only_what_the_worker_made(site):
    change_request_policy(site.stored, lambda before: RequestPolicy(), by="owner", at=day(5))
    house, runs = visitor(site, "house's token"), f"/api/v1{site.suite}/runs"
    assert house.get(f"{runs}/{site.worse}").json()["projected"]
    assert house.get(f"{runs}/{opaque_id(site.trial)}").status_code in (403, 404)
    assert house.get(f"{runs}/{site.trial}/gate").status_code == 404
