from playwright.sync_api import expect

from tests.support.builders import DIGLINE, passwords_in, serving


def test_the_demo_command_serves_a_baseline_and_a_run_in_each_state(demo):
    with serving(DIGLINE, "demo", "--port", 0) as (demo.url, printed):
        demo.passwords = passwords_in(printed)
        page = demo.open("owner", demo.suite, scripts=False)
        expect(page.locator(".run .badge")).to_have_text(
            [
                "Worse",
                "Not worse, but the rules were loosened",
                "Could not be judged",
                "Not worse",
                "Baseline",
            ]
        )
