"""What a release stored opens, whole. Each archive was written by the commit that names it."""

import json
import re
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from digline.store import FileResultStore
from digline.store.approvals import promotion_of, read_approval
from digline.store.layout import StoredSuite
from digline.store.projected import read_key
from tests.support.site import Server

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.gz"))
SUPPORT = "/tenants/acme/suites/support"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def said(request, cli, tmp_path, monkeypatch):
    """Unpacks a store, and works in it. Returns what its release said of it."""
    with tarfile.open(request.param) as archive:
        for member in archive:
            if member.isfile():
                (path := tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path / "store")
    monkeypatch.setenv("LOGNAME", "operator")
    return json.loads((tmp_path / "said.json").read_text())


@pytest.fixture
def server(said):
    with ExitStack() as stack:
        yield Server(Path.cwd(), stack)


def as_far_as(earlier, now):
    """`now` without the keys that `earlier` lacks: a later release may add some."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        return {key: as_far_as(earlier[key], now[key]) for key in earlier.keys() & now.keys()}
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return list(map(as_far_as, earlier, now))
    return now


def test_the_commands_say_what_the_release_said(cli, said):
    assert len(said["readings"]) == 14
    for reading in said["readings"]:
        output = json.loads(cli(*reading["command"], expect=reading["exit_code"]).out)
        if "sentence" in output:  # a later release may have more to say
            assert all(each in output["sentence"] for each in reading["output"]["sentence"].split(". "))
            output["sentence"] = reading["output"]["sentence"]
        assert as_far_as(reading["output"], output) == reading["output"], reading["command"]


def test_the_list_has_the_baseline_the_worse_run_and_the_interrupted_one(cli, said):
    interrupted, rejudged, worse, baseline = cli("list").out.splitlines()
    assert "Interrupted" in interrupted and rejudged.startswith(f"~ {said['keys']['rejudged']}")
    assert said["keys"]["worse"] in worse and "1 of 4 cases got worse" in worse
    assert baseline.startswith(f"* {said['keys']['approved']}")


def test_the_interrupted_run_is_resumed_and_the_erased_case_stays_out(cli, said):
    assert "has not finished" in cli("compare", expect=64).err
    resumed = json.loads(cli("run", "--resume", "--json").out)
    assert (resumed["resumed"], resumed["reused"]) == (True, 3)
    store = FileResultStore(".")
    ids = [case.case_id for case in store.read_run(store.list_runs("acme", "support")[-1]).results]
    assert [id.partition(":")[0] for id in ids] == ["anna", "niccolò", "erased", "zeno"]


def test_the_approvals_lead_back_to_the_first_baseline_which_was_kept(said):
    stored = StoredSuite(Path.cwd(), "acme", "support")
    second = read_approval(stored, promotion_of(FileResultStore(".").read_baseline("acme", "support")))
    first = read_approval(stored, second.replaced)
    assert (second.by, second.reason) == ("operator", "Zeno può aspettare")
    assert (first.promotion.run_key, first.reason) == (said["keys"]["first"], "[erased] is served well")


def test_a_pruned_run_still_keeps_latest_from_passing(cli, said):
    assert said["keys"]["pruned"] in cli("compare", "--name", "billing", expect=64).err
    cli("compare", "--name", "billing", "--run", said["keys"]["stripped"])


def test_a_projection_made_before_the_erasure_resolves_to_everyone_else(cli, said):
    resolved = cli("resolve", "carried.json").out
    assert "niccolò" in resolved and "[erased: " in resolved and "ottavia" not in resolved


def test_the_houses_baseline_and_key_still_gate(cli, said):
    cli("project", "--run", said["keys"]["worse"], "--out", "run.json")
    assert "1 of 4 cases got worse" in cli("gate", "run.json", expect=1).out
    assert read_key(StoredSuite(Path.cwd(), "acme", "support")).run_key == said["keys"]["approved"]


def test_another_person_can_be_erased_from_every_file(cli, said):
    assert "its own erasure: billing" in cli("erase", "--matching", "Niccolò", "--yes").out
    cli("erase", "--matching", "Niccolò", "--yes", "--name", "billing")
    holding = [
        path for path in Path(".digline").rglob("*") if path.is_file() and b"iccol" in path.read_bytes()
    ]
    assert holding == []
    cli("activity", "--verify")


def test_the_accounts_sign_in_and_read_the_notes_the_decision_and_the_log(server, said):
    report = f"{SUPPORT}/runs/{said['keys']['worse']}"
    owner, reader, house = (server.person(role) for role in ("owner", "reader", "house"))
    page, nameless = reader.get(report).text, house.get(report).text
    assert "1 caso su 4 è peggiorato" in page and "Rude to Niccolò" in page
    case = re.search(rf'href="({SUPPORT}/cases/[^"]+)"', page)[1]
    assert "Dear Niccolò" in reader.get(case).text
    assert "1 of 4 cases got worse" in nameless and "iccol" not in nameless
    removals = owner.get("/tenants/acme/activity?show=removals").text
    assert all(act in removals for act in ("Erased 1 case", "Deleted a run", "Pruned old runs"))


def test_the_token_works_and_the_revoked_one_does_not(server, said):
    replies = [
        server.stranger(headers={"Authorization": f"Bearer {said[name]}"}).get(f"/api/v1{SUPPORT}/baseline")
        for name in ("token", "revoked_token")
    ]
    assert [reply.status_code for reply in replies] == [200, 401]


def test_it_can_be_searched_erased_audited_backed_up_and_restored(said, cli, tmp_path):
    cli("backup", "--out", backup := tmp_path / "backup", "--unencrypted")
    named = ("--tenant", "acme", "--all-suites", "--matching", "niccolo")
    assert "would be erased" in cli("erase", *named, "--dry-run").out
    cli("erase", *named, "--yes")
    (receipts := tmp_path / "receipts.json").write_text(cli("erase", "--receipts").out)
    cli("audit", "--tenant", "acme", "--out", audit := tmp_path / "audit.zip")
    cli("audit", "--verify", audit)
    cli("restore", backup, "--store", new := tmp_path / "new", "--erasures", receipts)
    cli("doctor", "--store", new)
    assert not any(b"iccol" in path.read_bytes() for path in new.glob(".digline/acme/runs/*/*.json"))
    suite = ("--tenant", "acme", "--name", "support")
    assert cli("project", *suite, "--store", new).out == cli("project", *suite).out
