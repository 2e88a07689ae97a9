"""What a release stored opens, whole. Each archive was written by the commit that names it."""

import json
import re
from pathlib import Path

from digline.core import run_to_json
from digline.store import FileResultStore, RunRef
from tests.releases.reading import SUITES, as_far_as, files_with, lacking, show_tokens, words

SUPPORT = f"{SUITES}/support"


def without_retired(log):
    """The changelog names these keys, which never had another value."""
    retired = ("register_unreadable", "refused", "skipped", "on_record_not_read", "spread_absence")
    for each in (*log["spans"], *log["rolls"]):
        del each["unread_on_record"]
    return {key: value for key, value in log.items() if key not in retired}


def test_the_commands_say_what_the_release_said(cli, said):
    assert len(said["readings"]) >= 14
    # The log is read first, since choosing what the house sees adds to it.
    for reading in sorted(said["readings"], key=lambda each: each["command"][0] != "activity"):
        if reading["command"][0] != "activity":
            show_tokens(cli, Path.cwd())
        now = cli(*reading["command"], expect=reading["exit_code"])
        if "output" in reading:
            earlier = (
                without_retired(reading["output"]) if reading["command"][0] == "log" else reading["output"]
            )
            assert as_far_as(earlier, json.loads(now.out)) == earlier, reading["command"]
        elif "text" in reading:
            assert now.out == reading["text"], reading["command"]
        else:
            assert reading["refusal"].splitlines()[0] in now.err, reading["command"]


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


def test_the_approvals_lead_back_to_the_first_baseline_which_was_kept(cli, server, said):
    owner = server.person("owner")
    receipt = words(owner, f"{SUPPORT}/runs/{said['keys']['approved']}/receipt")
    assert lacking(receipt, "operator", "Zeno può aspettare", "It replaces") == []
    # The verdict of its day, against a baseline whose run is gone.
    assert "Worse Baseline 1 of 4 cases got worse" in words(owner, SUPPORT)
    found = cli("erase", "--name", "support", "--matching", "served well", "--dry-run")
    assert "[erased] is served well" in found.out


def test_a_pruned_run_still_keeps_latest_from_passing(cli, said):
    assert said["keys"]["pruned"] in cli("compare", "--name", "billing", expect=64).err
    cli("compare", "--name", "billing", "--run", said["keys"]["stripped"])


def test_a_projection_made_before_the_erasure_resolves_to_everyone_else(cli, said):
    resolved = cli("resolve", "carried.json").out
    assert "niccolò" in resolved and "[erased: " in resolved and "ottavia" not in resolved


def test_the_houses_baseline_and_key_still_gate(cli, said):
    cli("project", "--run", said["keys"]["worse"], "--out", "run.json")
    assert "1 of 4 cases got worse" in cli("gate", "run.json", expect=1).out
    assert "c0ffeec0" in cli("adopt", "carried.json").out


def test_the_erased_person_stays_out_of_a_new_run(cli, said):
    assert "ottavia-17" in Path("suite.py").read_text("utf-8")
    before = files_with("ttavia")  # the oldest archive erased her from `support` alone
    key = cli("run").out.strip()
    run = FileResultStore(".").read_run(RunRef("acme", "support", key))
    assert [case.case_id.partition(":")[0] for case in run.results] == ["anna", "niccolò", "erased", "zeno"]
    assert [path for path in files_with("ttavia") if path not in before] == []


def test_another_person_can_be_erased_from_every_file(cli, said):
    assert "its own erasure: billing" in cli("erase", "--matching", "Niccolò", "--yes").out
    assert files_with("iccol")
    cli("erase", "--matching", "Niccolò", "--yes", "--tenant", "acme", "--all-suites")
    assert files_with("iccol") == []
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
    restored = FileResultStore(new)
    runs = [
        restored.read_run(each)
        for name in ("support", "billing")
        for each in restored.list_runs("acme", name)
    ]
    assert len(runs) == 5 and not any("iccol" in run_to_json(run) for run in runs)
    suite = ("--tenant", "acme", "--name", "support")
    assert cli("project", *suite, "--store", new).out == cli("project", *suite).out
