import re
from dataclasses import replace
from typing import get_args

import pytest

from digline.core import run_from_json
from digline.host.baselines.approval import Consent, promote
from digline.host.runs.run_list import list_runs
from digline.store.baselines.approvals import promotion_of, read_approval
from digline.store.baselines.baseline import read_baseline
from digline.store.runs.documents import write_run
from tests.support.builders import snapshot
from tests.support.marked import MARKER, marked_run


def form_of(site, key):
    return f"{site.suite}/runs/{key}/promote"


def test_an_approval_is_recorded_and_sending_it_twice_repeats_nothing(site):
    owner = site.person("owner")
    fields = {"reason": " Reviewed, già visto ", "accept": "worse", "replacing": site.first}
    first = owner.submit(form_of(site, site.worse), **fields)
    after = snapshot(site.stored.root)
    second = owner.submit(form_of(site, site.worse), **fields)
    assert first.headers["location"] == second.headers["location"] and snapshot(site.stored.root) == after
    assert "Approved by owner" in owner.get(first.headers["location"]).text
    assert (
        read_approval(site.stored, promotion_of(read_baseline(site.stored))).reason == "Reviewed, già visto"
    )
    handed_over = owner.get(f"{site.suite}/reference/baseline.json").text
    assert run_from_json(handed_over).key == site.worse and MARKER not in handed_over


@pytest.mark.parametrize("left_out", ["reason", "worse", "rules", "pins"])
def test_the_form_needs_a_reason_and_each_consent_that_applies(site, left_out):
    key = site.add(replace(marked_run((0.0, 0.0), on=3, threshold=0.2, text="edited"), config_hash="f" * 16))
    owner, before = site.person("owner"), snapshot(site.stored.root)
    consents = re.findall(r'name="accept" value="(\w+)"', owner.get(form_of(site, key)).text)
    assert consents == ["worse", "rules", "pins"]
    reason = " " if left_out == "reason" else "Typed with care"
    reply = owner.submit(form_of(site, key), reason=reason, accept=[c for c in consents if c != left_out])
    assert reply.status_code == 400 and f">{reason}</textarea>" in reply.text
    assert snapshot(site.stored.root) == before
    assert owner.submit(form_of(site, key), reason="Fine", accept=consents).status_code == 303


@pytest.mark.parametrize("forgery", ["no token", "another's token", "another site"])
def test_a_forged_form_changes_nothing(site, forgery):
    owner, deputy = site.person("owner", headers={"Accept-Language": "it"}), site.person("deputy")
    own, other = (
        re.search(r'name="csrf" value="(\w+)"', person.get("/").text)[1] for person in (owner, deputy)
    )
    before = snapshot(site.stored.root)
    token = {"no token": "", "another's token": other, "another site": own}[forgery]
    reply = owner.post(
        form_of(site, site.worse),
        data={"csrf": token, "replacing": site.first, "reason": "x", "accept": "worse"},
        headers={"Sec-Fetch-Site": "cross-site"} if forgery == "another site" else {},
    )
    assert reply.status_code == 403 and "Questo modulo non viene da questo sito" in reply.text
    assert snapshot(site.stored.root) == before


def test_a_stale_form_says_who_came_first_and_keeps_what_was_typed(site):
    other = site.add(marked_run(on=3))
    site.person("deputy").submit(form_of(site, other), reason="Mine")
    before = snapshot(site.stored.root)
    owner = site.person("owner", headers={"Accept-Language": "it"})
    reply = owner.submit(
        form_of(site, site.worse), reason="Scritto con cura", accept="worse", replacing=site.first
    )
    assert reply.status_code == 409 and "deputy ha approvato un nuovo riferimento" in reply.text
    assert ">Scritto con cura</textarea>" in reply.text and " checked" not in reply.text
    assert f'name="replacing" value="{other}"' in reply.text and snapshot(site.stored.root) == before


def test_a_run_that_cannot_be_promoted_shows_why_in_place_of_the_button(site):
    key, owner = site.add(marked_run(None, on=3)), site.person("owner")
    page = owner.get(form_of(site, key)).text
    assert "1 check could not be judged." in page and "Approve as the baseline" not in page
    assert owner.submit(form_of(site, key), reason="Anyway", replacing=site.first).status_code == 400
    assert list_runs(site.stored).baseline.key == site.first


def test_latest_is_never_what_a_form_approves(site):
    owner = site.person("owner")
    assert f'action="{form_of(site, site.worse)}"' in owner.get(form_of(site, "latest")).text
    assert owner.submit(form_of(site, "latest"), reason="Unseen", accept="worse").status_code == 404
    assert list_runs(site.stored).baseline.key == site.first


def test_the_form_says_when_a_newer_run_has_yet_other_rules(site):
    owner, warning = site.person("owner"), "A newer run was judged by other rules"
    assert warning not in owner.get(form_of(site, site.worse)).text
    site.add(replace(marked_run(on=3), config_hash="f" * 16))
    assert warning in owner.get(form_of(site, site.worse)).text


def test_readers_are_told_who_approved_and_why(site):
    for path in (site.suite, f"{site.suite}/runs/latest", f"{site.suite}/reference"):
        page = site.person("reader").get(path, params={"lang": "en"}).text
        assert re.search(rf'Approved by {MARKER}-approver on [^<]*: <q class="quoted">{MARKER}</q>', page)
    assert (
        f"Approved by {MARKER}-approver"
        in site.person("owner").get(f"{site.suite}/runs/latest/report.html").text
    )


def test_the_report_file_has_a_local_date_the_tenant_and_a_heading_for_reasons(site):
    file = site.person("reader").get(f"{site.suite}/runs/latest/report.html").text
    assert "· acme · 2 mar 2026" in file
    assert f"In questa esecuzione il controllo ha registrato: <q>{MARKER}-reason" in file


def test_an_earlier_approval_keeps_its_receipt(site):
    promote(site.stored, site.add(marked_run(on=3)), replacing=site.first, rules=None, by="later")
    page = site.person("owner").get(f"{site.suite}/runs/{site.first}/receipt").text
    assert "later replaced" in page and f"{MARKER}-approver" in page and "Download" not in page


def test_whoever_decides_second_is_told_first(site, cli):
    owner, deputy = site.person("owner"), site.person("deputy")
    run = f"{site.suite}/runs/{site.add(marked_run(on=3))}"
    opened = owner.hidden_fields(f"{run}/promote") | {"reason": "Fine"}
    deputy.submit(f"{run}/decide", disposition="rejected", reason="Too soon")
    assert "Rejected</span>" in owner.get(site.suite).text and "[Rejected" in cli("list").out
    told = owner.post(f"{run}/promote", data=opened)
    assert (
        told.status_code == 409 and "deputy decided about this run" in told.text and "Too soon" in told.text
    )

    opened = deputy.hidden_fields(f"{run}/decide") | {"reason": "Still too soon", "disposition": "rejected"}
    assert owner.submit(f"{run}/promote", reason="Fine").status_code == 303
    told = deputy.post(f"{run}/decide", data=opened)
    assert (
        told.status_code == 409
        and "owner approved a new baseline" in told.text
        and "Still too soon" in told.text
    )


def test_the_very_first_run_can_be_rejected(site):
    write_run(replace(site.stored, name="new"), run := replace(marked_run(), suite="new"))
    owner, address = site.person("owner"), f"/tenants/acme/suites/new/runs/{run.key}"
    assert 'value="rejected"' in owner.get(f"{address}/promote").text
    owner.submit(f"{address}/decide", disposition="rejected", reason="Too poor")
    assert "owner rejected this run" in owner.get(address).text


def test_a_form_that_comes_back_says_that_the_baseline_changed_meanwhile(site):
    form = f"{site.suite}/runs/{site.worse}/promote"
    sent = site.person("owner").hidden_fields(form) | {"reason": "Half written", "accept": "worse"}
    way_back = (
        site.stranger().post(form, data=sent, headers={"Sec-Fetch-Site": "same-origin"}).headers["location"]
    )
    promote(site.stored, site.add(marked_run(on=3)), replacing=site.first, rules=None, by="deputy")
    page = site.person("owner").get(way_back, follow_redirects=True).text
    assert "deputy approved a new baseline" in page and "Half written" in page and " checked" not in page
    assert site.person("house").get(way_back, follow_redirects=True).status_code == 403


def test_a_form_is_stale_although_the_same_run_is_the_baseline_again(site):
    late, form = site.person("deputy"), f"{site.suite}/runs/{site.worse}/promote"
    sent = late.hidden_fields(form) | {"reason": "Mine", "accept": list(get_args(Consent))}
    for key, replacing in ((site.worse, site.first), (site.first, site.worse)):
        promote(
            site.stored, key, replacing=replacing, rules=None, by="owner", reason=f"Back from {replacing}"
        )
    reply = late.post(form, data=sent)
    assert reply.status_code == 409 and "Mine" in reply.text and read_baseline(site.stored).key == site.first
    replaced = late.get(f"{site.suite}/runs/{site.worse}").text
    assert "Approved by owner on" in replaced and f"Back from {site.first}" in replaced
