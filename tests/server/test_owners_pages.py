"""Resolving, erasing, and the activity page."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import CaseResult, project, run_to_json
from digline.core.perimeter.resolution import resolve_text
from digline.host.accounts.operator import local_operator
from digline.host.baselines.decisions import decide
from digline.store.forgetting.erasure import admitted
from digline.store.name_table import minting, resolving
from tests.builders import Table, run_of, snapshot, verdict
from tests.marked import MARKER, marked, marked_run

ACTIVITY = "/tenants/acme/activity"


def token_of(site, name="case"):
    with minting(site.stored) as mint:
        return mint("case", marked(name))


def upload(site, person, content, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', person.get("/").text)[1]
    return person.post(
        f"{site.suite}/resolve?lang=en", data={"csrf": csrf, **fields}, files={"file": content}
    )


def test_a_log_is_read_with_names_however_it_was_coloured_or_escaped(site):
    token, unknown = token_of(site), "x" * 21 + "A"
    escaped = token.replace("_", "\\_").replace("-", "\\-")
    log = f"\x1b[31m{token}\x1b[0m <script> | {escaped} | {unknown} {token}longer"
    page = site.person("owner").submit(f"{site.suite}/resolve", text=log).text
    shown = re.sub("<[^>]+>", "", page)
    assert f"{marked('case')} &lt;script&gt; | {marked('case')} | [unknown: {unknown}] {token}longer" in shown
    assert "1 token has its name back. 1 token is not known" in shown


def test_an_uploaded_projection_is_read_and_stays_json(cli, site):
    name = 'O\'Neil "the\\first"\n'
    site.add(run_of(CaseResult(name, [verdict(0.0)]), verdict(), on=3))
    reader, projection = site.person("reader"), cli("project", "--run", "latest").out
    page = upload(site, reader, projection.encode("utf-16")).text
    assert page.index("Does not pass") < page.index("Passes") and "not known" not in page
    named = upload(site, reader, projection.encode(), download="1").json()
    assert {case["case_id"] for case in named["results"]} == {name, "c1"}
    foreign = upload(site, reader, run_to_json(project(marked_run(), Table())).encode())
    assert foreign.status_code == 400 and "this name table" in foreign.text


def test_an_upload_has_its_own_limit(site, monkeypatch):
    reader = site.person("reader")
    page = upload(site, reader, b"x " * 2**20)
    assert page.status_code == 200 and len(page.text) < 100_000 and "the beginning" in page.text
    assert upload(site, reader, b"", text="x" * (2**20 + 1)).status_code == 413
    assert upload(site, reader, b"").status_code == 400
    monkeypatch.setenv("DIGLINE_MAX_UPLOAD_MB", "1")
    assert "limit of 1 MB" in upload(site, reader, b"x" * (2**20 + 1)).text
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert reader.post(f"{site.suite}/resolve", content=b"nonsense", headers=broken).status_code == 400


@given(st.text(st.characters(exclude_characters="\x1b"), max_size=40), st.text(min_size=1, max_size=8))
def test_resolving_changes_nothing_but_the_tokens(stored, around, name):
    with minting(stored) as mint:
        token = mint("case", name)
    with resolving(stored) as names:
        resolution = resolve_text(f"{around} {token}: {around}", names)
    assert resolution.written(lambda piece: piece.text) == f"{around} {name}: {around}"


def test_the_form_erases_only_what_is_ticked_and_confirmed_and_only_once(site):
    owner, page, token = site.person("owner"), f"{site.suite}/erase", token_of(site)
    before = snapshot(site.stored.root)
    assert marked("case") in owner.get(page, params={"case": token}).text
    assert "3 cases were found" in owner.submit(page, matching=MARKER.lower()).text
    assert "No case was found" in owner.submit(page, matching="nobody").text
    unconfirmed = owner.submit(page, erase="1", case=token, offered=token)
    assert unconfirmed.status_code == 400 and marked("case") in unconfirmed.text
    with admitted(site.stored):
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


def test_readings_by_name_and_downloads_are_logged_by_token(cli, site):
    reader, house, token = site.person("reader"), site.person("house"), token_of(site)
    site.stranger().submit("/login", username="owner", password="a wrong one")
    for person in (reader, house):
        for path in ("", "/runs/latest", "/runs/latest?lang=en", f"/cases/{token}", "/runs/latest/cases.csv"):
            person.get(site.suite + path)
    reader.submit("/logout")
    entries = json.loads(cli("activity", "--json").out)["entries"][1:]
    assert [(e["actor"], e["action"], e["run"], e["details"].get("cases")) for e in entries] == [
        ("reader", "signed_in", "", None),
        ("house", "signed_in", "", None),
        ("owner", "sign_in_failed", "", None),
        ("reader", "read", site.worse, []),
        ("reader", "read", "", [token]),
        ("reader", "downloaded", site.worse, []),
        ("house", "downloaded", site.worse, []),
        ("reader", "signed_out", "", None),
    ]
    assert MARKER not in json.dumps(entries)
    page = site.person("owner").get(ACTIVITY, params={"show": "reading", "verify": 1}).text
    assert marked("case") in page and "The log is whole" in page and "Downloaded" not in page


def test_a_page_that_cannot_be_logged_is_not_shown(site):
    reader = site.person("reader")
    next(site.stored.area("activity").glob("*.sqlite")).write_text("damaged")
    reply = reader.get(f"{site.suite}/runs/latest")
    assert reply.status_code == 422 and MARKER not in reply.text


@pytest.mark.parametrize("page", ["/tenants/acme/people", "/tenants/acme/suites/support/erase"])
def test_the_local_view_that_may_promote_may_not_erase_or_give_access(site, page):
    with local_operator("acme", "owner") as operator:
        site.accounts = operator.accounts
        site.serve(operator=operator)
        (person := site.stranger()).get(f"/login/{operator.ticket}")
        assert (person.get(ACTIVITY).status_code, person.get(page).status_code) == (200, 403)


def test_the_form_erases_a_name_that_only_a_reason_holds(site):
    decide(site.stored, site.worse, "rejected", by="owner", reason="Mrs Quaglia complained")
    owner, page = site.person("owner"), f"{site.suite}/erase"
    assert 'name="confirm"' in owner.submit(page, matching="quaglia").text
    assert "1 reason" in owner.submit(page, matching="quaglia", erase="1", confirm="1").text
    assert "Quaglia" not in owner.get(ACTIVITY).text
