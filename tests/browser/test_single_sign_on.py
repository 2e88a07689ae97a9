"""Against a real OpenID provider, as a process on loopback."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx2
import pytest
from playwright.sync_api import expect

from digline.core import Refusal
from digline.host.accounts.federated import RoleRule, roles_from
from digline.host.accounts.people import accounts_of
from digline.store.runs import write_run
from tests.builders import DIGLINE, serving
from tests.marked import MARKER, marked_run

REPORT = "tenants/acme/suites/support/runs/latest"


@pytest.fixture(scope="module")
def issuer():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port), "--require-nonce", "true"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as provider:
        try:
            while provider.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            provider.terminate()


@pytest.fixture
def url(issuer, stored):
    write_run(stored, marked_run())
    roles = ("--oidc-role", "cn=privacy,dc=acme=acme:owner", "--oidc-role", "suppliers=acme:house")
    flags = ("--oidc-issuer", issuer, "--oidc-client-id", "digline", "--root-path", "/quality", *roles)
    environment = os.environ | {"DIGLINE_OIDC_CLIENT_SECRET": "secret"}
    with serving(DIGLINE, "serve", "--store", stored.root, "--port", 0, *flags, env=environment) as (url, _):
        yield url


def test_the_provider_says_who_comes_in_and_as_what(browser, cli, issuer, url, stored):
    def sign_in(subject, groups, name="anna"):
        claims = {"preferred_username": name, "groups": groups}
        httpx2.put(f"{issuer}/users/{subject}", json=claims, trust_env=False).raise_for_status()
        page = browser.new_context().new_page()
        ours = re.compile(f"{re.escape(issuer)}|{re.escape(url)}")
        page.route(lambda address: not ours.match(address), lambda route: route.abort())
        page.goto(url + REPORT)
        page.get_by_role("link", name="company account").click()
        page.locator("input[name=sub]").first.fill(subject)
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(f"{url}**")
        return page

    accounts_of(stored.root).create("anna", None, None, {"acme": "reader"})
    owner = sign_in("1", ["cn=privacy,dc=acme"])
    assert owner.url == url + REPORT and MARKER in owner.content()
    expect(owner.get_by_text("anna (SSO)")).to_be_visible()

    both = sign_in("2", ["cn=privacy,dc=acme", "suppliers"])
    assert both.url == url + REPORT and MARKER not in both.content()
    assert [account.roles["acme"] for account in accounts_of(stored.root).all()] == [
        "reader",
        "house",
        "owner",
    ]
    assert (
        "identity provider"
        in cli("user", "role", "anna (SSO)", "--tenant", "acme", "--role", "reader", expect=64).err
    )

    expect(sign_in("1", ["canteen"]).get_by_text("has no role here")).to_be_visible()
    owner.reload()
    assert "/login" in owner.url
    assert cli("activity").out.count("Signed in") == 2


def test_an_answer_is_taken_once_and_only_by_the_browser_that_asked(issuer, url):
    httpx2.put(f"{issuer}/users/3", json={"groups": "suppliers"}, trust_env=False)
    with httpx2.Client(trust_env=False) as asking, httpx2.Client(trust_env=False) as other:
        authorize = asking.get(f"{url}sso").headers["location"]
        assert "code_challenge_method=S256" in authorize
        callback, cookies = (
            asking.post(authorize, data={"sub": "3"}).headers["location"],
            dict(asking.cookies),
        )
        assert other.get(callback).status_code == 403
        other.get(f"{url}sso")
        assert other.get(callback).status_code == 403
        assert asking.get(callback).status_code == 303 and asking.get(url).status_code == 200
    with httpx2.Client(trust_env=False, cookies=cookies) as again:
        assert "did not work" in again.get(callback).text


def test_roles_come_from_a_nested_claim_too_and_bad_flags_are_refused(cli):
    rules = [RoleRule.parse("qa=acme:reader"), RoleRule.parse("qa=beta:owner")]
    assert roles_from({"realm": {"roles": ["qa"]}}, "realm.roles", rules) == {
        "acme": "reader",
        "beta": "owner",
    }
    assert roles_from({"groups": "qa-team"}, "groups", rules) == roles_from({}, "a.b", rules) == {}
    with pytest.raises(Refusal, match="VALUE=TENANT:ROLE"):
        RoleRule.parse("qa=acme:king")
    flags = ("--oidc-client-id", "x", "--oidc-role", "qa=acme:reader")
    assert "go together" in cli("serve", *flags, expect=64).err
    assert "https://" in cli("serve", *flags, "--oidc-issuer", "http://idp.invalid", expect=64).err
