import pytest
from playwright.sync_api import sync_playwright

from tests.builders import DIGLINE, passwords_in, serving
from tools.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


class Demo:
    suite = "tenants/banca-girasole/suites/assistenza-clienti"

    def __init__(self, browser, store, url, printed):
        self.browser, self.store, self.url = browser, store, url
        self.passwords = passwords_in(printed)
        self.keys = sorted(path.stem for path in store.glob(".digline/*/runs/*/*.json"))
        self.faults = []

    def open(self, role, path="", **options):
        """Ask for a page, and sign in on the way."""
        page = self.browser.new_context(**options).new_page()
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(self.url) or self.faults.append(request.url)
        )
        page.goto(self.url + path)
        page.fill("[name=username]", role)
        page.fill("[name=password]", self.passwords[role])
        page.locator("main button").click()
        page.wait_for_url(self.url + path)
        return page


@pytest.fixture
def demo(browser, tmp_path):
    """`digline demo`, as a process. A test fails on any console error, or any request to another host."""
    with serving(DIGLINE, "demo", "--port", 0, "--store", tmp_path) as (url, printed):
        demo = Demo(browser, tmp_path, url, printed)
        yield demo
        for context in browser.contexts:
            context.close()
    assert demo.faults == []
