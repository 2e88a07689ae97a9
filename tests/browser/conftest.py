import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from digline.host.demo.staging import stage_demo
from digline.host.loading.scope import Scope
from tests.browser.dashboard import Dashboard
from tools.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    passwords = {account.name: account.password for account in stage_demo(folder)}
    Scope.fresh()
    return folder, passwords


@pytest.fixture
def demo(browser, staged, tmp_path):
    """The demo's store, served. A test fails on any console error, or any request to another host."""
    folder, passwords = staged
    with ExitStack() as stack:
        dashboard = Dashboard(browser, shutil.copytree(folder, tmp_path / "store"), passwords, stack)
        yield dashboard
    assert dashboard.faults == []
