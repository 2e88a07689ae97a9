import json
import re
from dataclasses import replace
from typing import get_args

import pytest

from digline.core.policy import RequestPolicy
from digline.host.baselines.approval import Consent
from digline.host.requests.board import read_board
from digline.store.baselines.acceptances import read_acceptance
from digline.store.baselines.policies import read_policies, read_request_policy
from digline.store.people.accounts import ApiTokens
from digline.store.requests.worker_state import Served, serve_only
from tests.support.marked import REQUEST, marked
from tests.support.site import visitor

WAITING = "b" * 12


def test_each_role_is_offered_what_it_may_do(site):
    offered = {
        role: set(
            re.findall(
                r">(Allow|Decline|Cancel|Run again|Run now|Log)<",
                site.person(role).get(f"{site.suite}/requests?lang=en").text,
            )
        )
        for role in ("owner", "editor", "reader", "house")
    }
    assert offered == {
        "owner": {"Allow", "Decline", "Cancel", "Run again", "Run now", "Log"},
        "editor": {"Run now"},
        "reader": set(),
        "house": set(),
    }


def test_a_decision_from_a_stale_tab_says_who_was_first(site):
    page, request = f"{site.suite}/requests", f"{site.suite}/requests/{WAITING}"
    assert site.person("deputy").submit(page, request, decision="declined").status_code == 303
    reply = site.person("owner").submit(page, request, decision="allowed")
    assert reply.status_code == 409 and "deputy has declined" in reply.text


def test_run_again_is_afresh_and_once(site):
    for role in ("owner", "deputy"):
        site.person(role).submit(f"{site.suite}/requests/{REQUEST}", decision="again")
    (again,) = [each for each in read_board(site.stored).open if each.commit == "c" * 40]
    assert again.fresh and again.label == marked("label")


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"", 400, "cannot be read"),
        (b'{"commit": "\xff"}', 400, "cannot be read"),
        (json.dumps({"commit": "a" * 40, "repository": "elsewhere"}), 400, "repository"),
        (json.dumps({"commit": "--upload-pack=x"}), 400, "full id"),
        (json.dumps({"commit": "a" * 40, "label": "x" * 201}), 400, "cannot be"),
        (json.dumps({"commit": "a" * 40, "label": "x" * 50_000}), 413, "50 kB"),
    ],
    ids=range(6),
)
def test_a_request_holds_a_commit_and_a_label_and_nothing_else(site, body, status, named):
    reply = visitor(site, "pipeline's token").post(f"/api/v1{site.suite}/requests", content=body)
    assert reply.status_code == status and named in reply.text


def test_the_api_lists_suites_and_requests(site):
    api, requests = visitor(site, "pipeline's token"), f"/api/v1{site.suite}/requests"
    made = api.post(requests, json={"commit": "A" * 40, "label": "PR 7"}).json()
    assert (made["commit"], made["label"], made["state"]) == ("a" * 40, "PR 7", "waiting")
    assert api.get(f"{requests}/{made['id']}").json() == made == api.get(requests).json()["requests"][0]
    assert api.get(f"{requests}/absent").status_code == 404
    assert api.get("/api/v1/suites").json()["suites"] == [{"tenant": "acme", "name": "support"}]
    assert visitor(site, "neighbour's token").get("/api/v1/suites").json()["suites"] == []


def test_the_settings_save_both_policies_or_neither(site):
    owner, page = site.person("owner"), f"{site.suite}/settings"
    chosen = {
        "gate": "rules",
        "false_alarms": "5",
        "may_lose": "10",
        "requests": "auto",
        "house_sees": "counts",
    }
    refused = owner.submit(page, **chosen, daily_limit="many")
    assert (
        refused.status_code == 400
        and 'value="many"' in refused.text
        and 'value="auto" required checked' in refused.text
    )
    assert (read_policies(site.stored).present.gate, read_request_policy(site.stored)) == (
        "evidence",
        RequestPolicy(house_sees="tokens"),
    )
    owner.submit(page, **chosen, daily_limit=" 7 ")
    assert (read_policies(site.stored).present.gate, read_request_policy(site.stored)) == (
        "rules",
        RequestPolicy("auto", 7, "counts"),
    )


def test_an_owner_makes_a_token_that_may_request(site):
    site.person("owner").submit(
        "/tenants/acme/people", change="issue_token", label="ci", days="1", may_request="yes"
    )
    assert [token.rights for token in ApiTokens(site.accounts).all("acme")] == [{"read", "request"}]


def test_a_rejection_from_a_stale_form_does_not_withdraw_an_acceptance(site):
    form, late = f"{site.suite}/runs/{site.trial}/accept", site.person("deputy")
    stale = late.hidden_fields(form) | {"disposition": "rejected", "reason": "No"}
    assert (
        site.person("owner").submit(form, reason="Wanted", accept=list(get_args(Consent))).status_code == 303
    )
    reply = late.post(form.replace("accept", "decide"), data=stale)
    assert (
        reply.status_code == 409
        and "owner decided" in reply.text
        and read_acceptance(site.stored, site.trial)
    )


def test_run_now_asks_for_cases_first(site):
    serve_only(site.root, {replace(site.stored, name="new"): Served(1, "main", True)})
    reply = site.person("editor").submit("/tenants/acme/suites/new/requests")
    assert reply.status_code == 409 and "has no cases yet" in reply.text
