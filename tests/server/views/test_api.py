"""The projected API, and `pull`."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from digline.store.baselines.baseline import BASELINES
from digline.store.people.accounts import ACCOUNTS
from digline.store.runs.documents import RUNS
from tests.support.marked import marked_run

API = "/api/v1/tenants/acme/suites/support"


@pytest.fixture
def secret(cli, site):
    return cli("token", "create", "--tenant", "acme", "--label", "pipeline", "--days", 30).out.strip()


@pytest.fixture
def api(site, secret):
    return site.stranger(headers={"Authorization": f"Bearer {secret}"})


def test_it_serves_what_project_writes_and_enters_each_in_the_log(cli, site, api):
    assert api.get(f"{API}/baseline").text == cli("project").out
    assert api.get(f"{API}/runs/latest").text == cli("project", "--run", site.worse).out
    entries = json.loads(cli("activity", "--json").out)["entries"]
    taken = [entry["run"] for entry in entries if entry["actor"].startswith("token:")]
    assert taken == [site.first, site.worse]


def test_the_list_gives_each_runs_state(site, api):
    listed = api.get(f"{API}/runs").json()
    assert (listed["total"], listed["baseline_key"]) == (2, site.first)
    assert [(run["key"], run["state"]) for run in listed["runs"]] == [
        (site.worse, "worse"),
        (site.first, "baseline"),
    ]
    RUNS.file(site.stored, site.worse).write_text("{")
    assert api.get(f"{API}/runs").json()["runs"][0] == {"key": None, "state": "unjudged", "damaged": True}
    assert api.get(f"{API}/runs/latest/gate").status_code == 422
    assert api.get(f"{API}/runs?page=2").json()["runs"] == []


def test_its_gate_has_the_clear_counts_and_sees_a_pinned_file_that_changed(cli, site, api):
    for gate in ("rules", "evidence"):
        clear = json.loads(cli("compare", "--json", "--gate", gate, expect=1).out)
        served = api.get(f"{API}/runs/latest/gate", params={"gate": gate}).json()
        assert (served["counts"], served["exit_code"]) == (clear["counts"], 1)
    site.add(marked_run(on=3, text="edited"))
    served = api.get(f"{API}/runs/latest/gate").json()
    assert (served["exit_code"], served["pinned_drifted"]) == (2, True)


@pytest.mark.parametrize(
    "query", ["gate=luck", "gate=evidence&false_alarms=many", "gate=evidence&false_alarms=nan"]
)
def test_a_bad_query_is_refused_in_json(api, query):
    reply = api.get(f"{API}/runs/latest/gate?{query}")
    assert reply.status_code == 400 and reply.json()["error"]


def test_without_a_baseline_its_gate_is_not_green(site, api):
    BASELINES.file(site.stored).unlink()
    assert api.get(f"{API}/runs/latest/gate").status_code == 409
    assert api.get("/api/v1/nothing").json()["error"]


def test_a_token_is_kept_as_a_hash_and_ends_by_age_or_by_revoking(cli, site, api, secret):
    assert secret[-40:].encode() not in ACCOUNTS.at(site.stored.root).read_bytes()
    owner = site.person("owner")
    page = owner.submit("/tenants/acme/people", change="issue_token", label="second", days="").text
    second = site.stranger(headers={"Authorization": "bearer " + re.search(r"dgl_[\w-]+", page)[0]})
    with closing(sqlite3.connect(ACCOUNTS.at(site.stored.root))) as db, db:
        db.execute("UPDATE api_tokens SET expires_at = '2020-01-01T00:00:00+00:00' WHERE label = 'pipeline'")
    assert [client.get(f"{API}/runs").status_code for client in (api, second)] == [401, 200]
    expired, lasting = cli("token", "list").out.splitlines()
    assert "Expired on" in expired and "Does not expire" in lasting
    site.person("neighbour").submit("/tenants/elsewhere/people", change="revoke_token", token=lasting[:8])
    assert second.get(f"{API}/runs").status_code == 200
    cli("token", "revoke", lasting[:8])
    assert second.get(f"{API}/runs").headers["www-authenticate"] == "Bearer"


def test_pull_says_what_is_wrong_and_writes_nothing(cli, site, secret, monkeypatch, tmp_path):
    def refusal(server, name="support"):
        return cli("pull", "--from", server, "--tenant", "acme", "--name", name, expect=64).err

    monkeypatch.delenv("DIGLINE_TOKEN", raising=False)
    assert "DIGLINE_TOKEN" in refusal(site.url)
    assert "https://" in refusal("http://dashboard.invalid") and "https://" in refusal("dashboard.invalid:x")
    monkeypatch.setenv("DIGLINE_TOKEN", "dgl_wrong")
    assert "revoked" in refusal(site.url)
    monkeypatch.setenv("DIGLINE_TOKEN", secret)
    assert "--name" in refusal(site.url, "billing")
    assert "cannot be reached" in refusal(site.url.replace("http", "https"))
    assert not (tmp_path / ".digline/acme/projected").exists()
