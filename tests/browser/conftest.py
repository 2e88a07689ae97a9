import shutil
from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher
from playwright.sync_api import expect, sync_playwright

from digline.host.accounts.people import accounts_of
from digline.host.demo.store import add_people
from digline.host.suites.import_scope import ImportScope
from tests.browser.bank import stage_bank
from tests.browser.dashboard import Dashboard
from tools.system_packages import chromium

# Chromium renders its own address bar as two more pages in each context. Naming any feature replaces
# Playwright's list, so those of them that reach for the network are repeated.
_OFF = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,PaintHolding,HttpsUpgrades,MediaRouter"
_QUIET = [
    "--disable-gpu",
    f"--disable-features={_OFF},OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
expect.set_options(timeout=30_000)  # the machine may be busy


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=_QUIET)


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    stage_bank(folder)
    passwords = {account.name: account.password for account in add_people(folder)}
    ImportScope.fresh()
    for name, password in passwords.items():  # a real hash takes longer than the page that it leads to
        accounts_of(folder).set_password(name, PasswordHasher(time_cost=1, memory_cost=64).hash(password))
    return folder, passwords


@pytest.fixture
def demo(browser, staged, tmp_path):
    """The bank's store, served. A test fails on any console error, or any request to another host."""
    folder, passwords = staged
    with ExitStack() as stack:
        dashboard = Dashboard(browser, shutil.copytree(folder, tmp_path / "store"), passwords, stack)
        yield dashboard
    assert dashboard.faults == []
