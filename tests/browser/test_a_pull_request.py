"""From a pull request to a verdict: the owner has only a browser, and the house one command."""

import json
from contextlib import ExitStack

from playwright.sync_api import expect

from digline.host.runs.lookup import find_key
from digline.store.baselines.approvals import Promotion, read_approval
from digline.store.baselines.baseline import read_baseline
from digline.store.requests.worker_state import read_served
from digline.store.runs.documents import run_keys
from tests.browser.dashboard import Dashboard
from tests.support.builders import eventually
from tests.support.site import PASSWORD


def test_two_pull_requests_an_acceptance_and_a_merge(pipeline, browser):
    stored = pipeline.stored
    pipeline.start_worker()
    eventually(lambda: read_served(stored))
    with ExitStack() as stack:
        dashboard = Dashboard(browser, pipeline.store, {"owner": PASSWORD}, stack)
        page = dashboard.open("owner", pipeline.suite[1:])
        requests = f"{page.url}/requests"

        page.get_by_role("button", name="Run now").click()
        page.get_by_role("link", name="Open the report").click(timeout=60_000)
        page.get_by_role("link", name="Review and approve").click()
        page.fill("#reason", "As it stands")
        page.get_by_role("button", name="Approve as the baseline").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("The new baseline is in force")
        first = read_baseline(stored).key

        red = pipeline.pull_request({"rude.txt": "Ottavia Zeno"}, "Be brief")
        green = pipeline.pull_request({"README": "Be kind"}, "Add a note")
        for commit, label in ((red, "PR 1"), (green, "PR 2")):
            assert "waiting for the owner" in pipeline.ask(commit, "--label", label, expect=75).out
        page.goto(requests)
        for label, shown in (("PR 1", "Be brief · Dev 1 file changed: rude.txt"), ("PR 2", "Add a note")):
            row = page.get_by_role("listitem").filter(has_text=label)
            expect(row).to_contain_text(shown)
            row.get_by_role("button", name="Allow").click()
        assert "2 cases got worse" in pipeline.ask(red, "--wait", 60, expect=1).out
        pipeline.ask(green, "--wait", 60, expect=0)
        assert run_keys(stored) == [first] and find_key(stored, "latest") == first

        page.get_by_role("listitem").filter(has_text="PR 1").get_by_role(
            "link", name="Open the report"
        ).click()
        expect(page.get_by_role("main")).to_contain_text("This is a trial.")
        page.get_by_role("link", name="Review and accept").click()
        page.get_by_label("I accept that these results are worse").check()
        page.fill("#reason", "Brevity is wanted")
        page.get_by_role("button", name="Accept the change").click()
        expect(page.get_by_role("main")).to_contain_text("owner accepted this change")
        assert "accepted this result" in pipeline.ask(red, expect=0).out
        assert read_baseline(stored).key == first
        assert "Not worse." in pipeline.ask(green, expect=0).out

        merge = pipeline.merge(red)
        merged = json.loads(pipeline.ask(merge, "--wait", 60, "--json", expect=0).out)
        baseline = read_baseline(stored)
        assert (baseline.git_commit, run_keys(stored)) == (merge, [baseline.key, first])
        approval = read_approval(stored, Promotion(baseline.key, baseline.promoted_at))
        assert (approval.by, approval.reason) == ("owner", "Brevity is wanted")
        assert merged["request"]["reused"]
        assert json.loads(pipeline.ask(green, "--json", "--wait", 60, expect=0).out)["cautions"] == [
            "behind_baseline"
        ]
    assert dashboard.faults == []
