import html
import json

import pytest

from digline.core.policy import DEFAULT_POLICY, Policy
from digline.store.baselines.policies import REQUEST_POLICIES, read_policies, read_request_policy

CHOICES = {"gate": "evidence", "false_alarms": "2,5", "may_lose": " 20 % ", "most_calls": "6"}


def test_an_owner_saves_percentages_as_people_type_them(site):
    owner = site.person("owner")
    reply = owner.submit(f"{site.suite}/settings", **CHOICES)
    assert read_policies(site.stored).present == Policy("evidence", 0.025, 0.2, 6)
    assert "Saved." in owner.get(reply.headers["location"]).text
    assert "Changed the most calls for each case from" in owner.get("/tenants/acme/activity").text
    assert "up to 2.5% of runs" in site.person("house").get(site.suite).text


@pytest.mark.parametrize(
    "slip",
    [
        {"may_lose": "101"},
        {"may_lose": "ten"},
        {"may_lose": "-1"},
        {"false_alarms": "0"},
        {"false_alarms": "51"},
    ],
)
def test_a_bad_figure_is_named_and_nothing_typed_is_lost(site, slip):
    reply = site.person("owner").submit(f"{site.suite}/settings", **CHOICES | slip)
    assert reply.status_code == 400 and "must be a percentage" in reply.text
    assert all(f'value="{typed}"' in reply.text for typed in (CHOICES | slip).values())
    assert read_policies(site.stored).present == DEFAULT_POLICY


def test_a_form_from_before_someone_elses_change_does_not_undo_it_unseen(site):
    owner, page = site.person("owner"), f"{site.suite}/settings"
    hidden = owner.hidden_fields(page)
    site.person("deputy").submit(page, **CHOICES)
    assert owner.post(page, data=hidden | CHOICES).status_code == 303  # a double click
    reply = owner.post(page, data=hidden | {"gate": "evidence", "false_alarms": "2", "may_lose": "33"})
    assert reply.status_code == 409 and "Someone changed these settings" in reply.text
    assert all(each in reply.text for each in ('"evidence" required checked', 'value="2.5"', 'value="33"'))
    assert read_policies(site.stored).present.gate == "evidence"


def test_showing_the_house_every_score_takes_a_tick(site):
    owner, page = site.person("owner"), f"{site.suite}/settings"
    assert owner.submit(page, house_sees="findings").status_code == 303
    assert "characters' worth with each request" in html.unescape(owner.get(page).text)
    refused = owner.submit(page, house_sees="tokens")
    assert refused.status_code == 400 and read_request_policy(site.stored).house_sees == "findings"
    assert owner.submit(page, house_sees="tokens", risk="house_sees").status_code == 303


@pytest.mark.parametrize(("requests", "sees"), [("ask", "findings"), ("auto", "tokens")])
def test_a_default_that_nobody_chose_is_the_new_one(stored, requests, sees):
    written = {"request_policy_version": 1, "policy": {"requests": requests, "house_sees": "tokens"}}
    REQUEST_POLICIES.write(stored, json.dumps(written).encode())
    assert read_request_policy(stored).house_sees == sees
