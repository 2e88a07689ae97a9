"""From a red request to a green one, without anything of a real case leaving its owner."""

import re
import shutil
from contextlib import ExitStack, chdir

import pytest
from playwright.sync_api import expect

from digline.store.base.layout import StoredSuite
from digline.store.runs.documents import read_run
from tests.browser.dashboard import Dashboard
from tests.support.pipeline import function_that
from tests.support.site import PASSWORD, ROLE_OF

# It is rude to whoever has an accent in their name.
FAULT = 'if not case.vars["name"].isascii():\n    return Response("Go away")'


@pytest.mark.long
def test_a_question_a_stand_in_and_a_mended_application(pipeline, browser, cli, tmp_path):
    pipeline.set_cases("Anna", "Niccolò")
    pipeline.use_function()
    pipeline.with_baseline("tokens")
    pipeline.start_worker()
    named = ("--from", pipeline.server.url, "--tenant", "acme", "--name", "support")

    red = pipeline.pull_request(function_that(FAULT))
    printed = pipeline.ask(red, "--change", 7, "--wait", 60, expect=1).out
    key = re.search(r"digline ask --run (\S+)", printed)[1]
    [token] = re.findall(r"^  ([\w-]{22})\b", printed, re.M)
    cli("ask", *named, "--run", key, "--case", token, "What is special about this one?")

    with ExitStack() as stack:
        dashboard = Dashboard(browser, pipeline.store, dict.fromkeys(ROLE_OF, PASSWORD), stack)
        editor = dashboard.open("editor")
        editor.get_by_role("link", name="1 question to help with").click()
        expect(editor.get_by_role("heading", level=1)).to_have_text("niccolò-17")
        editor.get_by_label("Your message").fill("Niccolò has an accent, I think")
        editor.get_by_role("button", name="Comment").click()
        editor.get_by_role("link", name="Write a stand-in").click()
        expect(editor.locator("#real")).to_contain_text("Niccolò")
        editor.get_by_label("name", exact=True).fill("Zoë")
        editor.get_by_role("button", name="Try it").click()
        expect(editor.locator("#attempt")).to_contain_text("Fails in the same way", timeout=60_000)

        owner = dashboard.open("owner", scripts=False)
        expect(owner.locator("#waiting")).to_contain_text("this change makes answers worse")
        owner.get_by_role("link", name="1 draft to release").click()
        expect(owner.locator("#preview")).to_contain_text("Zoë")
        expect(owner.locator("#guard")).to_contain_text("cannot prove a text safe")
        owner.get_by_role("button", name="Release to the software house").click()
        owner.get_by_label("Your message").fill("Look at the accents, as in NICCOLO 17.")
        owner.get_by_role("button", name="Preview as a reply").click()
        expect(owner.locator("#preview")).to_contain_text(f"Look at the accents, as in {token}.")
        owner.get_by_role("button", name="Release to the software house").click()
        owner.get_by_role("link", name="Settings").click()
        owner.get_by_label("contains").check()
        owner.get_by_role("button", name="Save the settings").click()
        expect(owner.get_by_role("alert")).to_contain_text("Saved")

        printed = pipeline.ask(red, expect=1).out
        assert "| Look at the accents" in printed and "Fails in the same way" in printed
        assert "contains" in printed and "iccol" not in printed.lower()

        home = shutil.copytree(pipeline.repository, tmp_path / "home")

        def passes_at_home(files):
            (home / "suite.py").write_text(files["suite.py"])
            with chdir(home):
                key = cli("run", "--suite", "suite.py", "--cases", "stand-ins.json").out.strip()
            [result] = read_run(StoredSuite(home, "acme", "support"), key).results
            return result.passes

        cli("pull", *named, "--stand-ins", home / "stand-ins.json")
        assert not passes_at_home(function_that(FAULT))
        mended = function_that("pass  # accents are welcome")
        assert passes_at_home(mended)
        pipeline.ask(pipeline.pull_request(mended, on=red), "--change", 7, "--wait", 60, expect=0)

        house = dashboard.open("house")
        house.get_by_role("link", name="1 thread has a reply").click()
        expect(house.locator("#thread")).to_contain_text("A later trial passes this case.")
        assert "iccol" not in house.content().lower() and "I think" not in house.content()
        house.get_by_role("button", name="Close the thread").click()
        expect(house.locator("#thread")).to_contain_text("This thread is closed.")
        owner.goto(dashboard.url)
        expect(owner.locator("#waiting")).to_have_count(0)
    assert dashboard.faults == []
