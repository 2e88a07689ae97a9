import re
from dataclasses import replace

import pytest

from digline.store.runs.documents import read_run, write_run
from tests.support import editable as edits


@pytest.mark.parametrize("role", ["owner", "house"])
def test_under_different_rules_the_shared_checks_are_compared(editable, role):
    key = editable.run(edits.REDEFINED, edits.WORSE)
    page = (
        editable.serve().person(role).get(f"{editable.address}/diff?left={editable.first}&right={key}").text
    )
    assert re.findall(r"<dd>(\d+) case", page) == ["1", "19", "0"]
    assert "Left out:" in page and ("<bdi>short</bdi>." in page) == (role == "owner")


def test_every_run_is_offered_under_a_name_of_its_own(editable, stored, monkeypatch):
    monkeypatch.setattr("digline.server.views.two_runs.INDEX_TIMEOUT_S", None)
    run = read_run(stored, editable.first)
    for n in range(55):
        write_run(stored, replace(run, created_at=f"2026-03-01T09:00:00.{n:06}+00:00"))
    page = editable.serve().person("house").get(f"{editable.address}/diff").text
    assert len(set(re.findall(r"<option[^>]*>([^<]+)", page))) == 56
