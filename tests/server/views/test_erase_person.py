from digline.host.baselines.decisions import decide
from digline.store.erasure.guards import writing_run
from tests.support.builders import snapshot
from tests.support.marked import MARKER, marked
from tests.support.site import case_token


def test_the_form_erases_only_what_is_ticked_and_confirmed_and_only_once(site):
    owner, page, token = site.person("owner"), f"{site.suite}/erase", case_token(site)
    before = snapshot(site.stored.root)
    assert marked("case") in owner.get(page, params={"case": token}).text
    assert "4 cases were found" in owner.submit(page, matching=MARKER.lower()).text
    assert "No case was found" in owner.submit(page, matching="nobody").text
    unconfirmed = owner.submit(page, erase="1", case=token, offered=token)
    assert unconfirmed.status_code == 400 and marked("case") in unconfirmed.text
    with writing_run(site.stored):
        assert "in progress" in owner.submit(page, erase="1", case=token, confirm="1").text
    assert snapshot(site.stored.root) == before

    assert marked("case") in owner.get(f"{site.suite}/runs/latest").text
    assert "1 case was erased" in owner.submit(page, erase="1", case=token, confirm="1").text
    assert "Erased already" in owner.submit(page, erase="1", case=token, confirm="1").text
    for path in ("runs/latest", "runs/latest/cases.csv", f"cases/{token}", "reference", "diff"):
        shown = owner.get(f"{site.suite}/{path}")
        assert shown.status_code == 200 and "rased" in shown.text
        assert not any(marked(what) in shown.text for what in ("case", "answer", "question", "expected"))
    assert marked("parked") in owner.get(f"{site.suite}/reference").text


def test_the_form_erases_a_name_that_only_a_reason_holds(site):
    decide(site.stored, site.worse, "rejected", by="owner", reason="Mrs Quaglia complained")
    owner, page = site.person("owner"), f"{site.suite}/erase"
    assert 'name="confirm"' in owner.submit(page, matching="quaglia").text
    assert "1 reason" in owner.submit(page, matching="quaglia", erase="1", confirm="1").text
    assert "Quaglia" not in owner.get("/tenants/acme/activity").text
