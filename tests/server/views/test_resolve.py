"""Resolving, erasing, and the activity page."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import CaseResult, project, run_to_json
from digline.core.perimeter.resolution import resolve_text
from digline.store.name_table import minting, resolving
from digline.store.runs.documents import write_run
from tests.support.builders import Table, run_of, verdict
from tests.support.marked import MARKER, marked, marked_run
from tests.support.site import case_token


def upload(site, person, content, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', person.get("/").text)[1]
    return person.post(
        f"{site.suite}/resolve?lang=en", data={"csrf": csrf, **fields}, files={"file": content}
    )


def test_a_log_is_read_with_names_however_it_was_coloured_or_escaped(site):
    token, unknown = case_token(site), "x" * 21 + "A"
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


def test_a_log_about_an_older_run_leads_to_that_run_and_a_prefix_hides_no_token(site):
    site.add(marked_run(on=3))
    token, owner = case_token(site), site.person("owner")
    log = f"FAILED test_{token}: worse\nRun {site.worse}\nBaseline {site.first}"
    assert f'/cases/{token}?run={site.worse}"' in owner.submit(f"{site.suite}/resolve", text=log).text
    gone = log.replace("2026-03-02", "2026-03-09")
    assert f'/cases/{token}"' in owner.submit(f"{site.suite}/resolve", text=gone).text


def test_a_token_of_another_suite_resolves_and_one_of_another_tenant_does_not(site):
    tokens = []
    for place in (replace(site.stored, name="billing"), replace(site.stored, tenant="elsewhere")):
        write_run(place, replace(marked_run(), tenant=place.tenant, suite=place.name))
        with minting(place) as mint:
            tokens.append(mint("case", f"someone at {place.tenant}"))
    page = site.person("owner").submit(f"{site.suite}/resolve", text=" ".join(tokens)).text
    assert (
        f"/suites/billing/cases/{tokens[0]}" in page
        and "someone at acme" in page
        and "at elsewhere" not in page
    )


@pytest.mark.parametrize(("kept", "ending"), [(9, "\u2026"), (21, "")])
def test_a_shortened_token_resolves(site, kept, ending):
    text = f"See {case_token(site)[:kept]}{ending} and others... please"
    page = site.person("owner").submit(f"{site.suite}/resolve", text=text).text
    assert f"{MARKER}-case</bdi></strong> and others... please" in page


@pytest.mark.long
def test_a_file_as_large_as_the_projection_of_a_big_suite_is_taken(site):
    owner, page = site.person("owner"), f"{site.suite}/resolve"
    content = case_token(site).encode() + b" " * 67 * 2**20
    reply = owner.post(page, data=owner.hidden_fields(page), files={"file": content}, timeout=120)
    assert "1 token has its name back" in reply.text


def test_a_token_in_italics_resolves_and_only_a_reading_with_names_is_said_to_have_them(site):
    def read(text):
        return site.person("owner").submit(f"{site.suite}/resolve", text=text).text

    assert f"{MARKER}-case</bdi></strong>_ please" in (page := read(f"See _{case_token(site)}_ please"))
    assert "has names" in page and "has names" not in read("Nothing here")
