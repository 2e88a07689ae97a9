"""Against a real OpenID provider, on loopback."""

import os
import socket
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc.jwk import ECKey
from playwright.sync_api import expect

from digline.core import Refusal
from digline.host.accounts.people import accounts_of
from digline.host.accounts.sso_accounts import RoleRule, roles_from
from digline.server.oidc import IdentityProvider
from digline.store.runs.documents import write_run
from tests.browser.identity_provider import CLIENT_ID, SECRET, identity_provider
from tests.support.builders import DIGLINE, serving
from tests.support.marked import MARKER, marked_run
from tests.support.site import Person

REPORT = "tenants/acme/suites/support/runs/latest"


@pytest.fixture
def provider():
    with identity_provider() as provider:
        yield provider


@pytest.fixture
def url(provider, stored):
    write_run(stored, marked_run())
    roles = ("--oidc-role", "cn=privacy,dc=acme=acme:owner", "--oidc-role", "suppliers=acme:house")
    flags = ("--oidc-issuer", provider.url, "--oidc-client-id", CLIENT_ID, "--root-path", "/quality", *roles)
    environment = os.environ | {"DIGLINE_OIDC_CLIENT_SECRET": SECRET}
    with serving(DIGLINE, "serve", "--store", stored.root, "--port", 0, *flags, env=environment) as (url, _):
        yield url


def test_the_provider_says_who_comes_in_and_as_what(browser, cli, provider, url, stored):
    def sign_in(subject, groups, name="anna"):
        provider.people[subject] = {"preferred_username": name, "groups": groups}
        page = browser.new_context().new_page()
        page.goto(url + REPORT)
        page.get_by_role("link", name="company account").click()
        page.get_by_label("Subject").fill(subject)
        page.get_by_role("button", name="Authorise").click()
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


def test_an_answer_is_taken_once_and_only_by_the_browser_that_asked(provider, url):
    provider.people["3"] = {"groups": "suppliers"}
    with Person() as asking, Person() as other:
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
    with Person(cookies=cookies) as again:
        page = again.get(callback).text
        assert "did not work" in page and "invalid_grant" in page


def test_groups_that_are_left_out_are_asked_for_and_never_cost_the_account(provider, url, stored):
    def sign_in(claims, userinfo=None):
        provider.people["3"], provider.userinfo = claims, userinfo
        with Person(follow_redirects=True) as client:
            return client.post(client.get(f"{url}sso").url, data={"sub": "3"})

    def roles():
        return [account.roles for account in accounts_of(stored.root).all()]

    overage = {"_claim_names": {"groups": "src1"}}
    for claims in ({}, overage):
        assert sign_in(claims, {"sub": "3", "groups": ["suppliers"]}).status_code == 200
    for claims, userinfo, cause in (
        ({}, None, "did not send your groups"),
        ({}, {"sub": "3"}, "did not send your groups"),
        ({}, [1], "did not send your groups"),
        ({}, {"sub": "another", "groups": ["cn=privacy,dc=acme"]}, "did not send your groups"),
        (overage, {"sub": "3"}, "too many groups"),
        ({"hasgroups": True}, None, "too many groups"),
        (overage | {"groups": ["cn=privacy,dc=acme"]}, None, "too many groups"),
    ):
        reply = sign_in(claims, userinfo)
        assert reply.status_code == 403 and cause in reply.text
        assert roles() == [{"acme": "house"}]
    assert "has no role here" in sign_in({"groups": []}).text and roles() == []


def test_the_providers_error_is_shown_to_the_browser_that_asked(url):
    with Person() as client:
        (state,) = parse_qs(urlsplit(client.get(f"{url}sso").headers["location"]).query)["state"]
        error = {"error": "access_denied", "error_description": "<b>Not assigned"}
        ours, other = (client.get(f"{url}sso/callback", params=error | {"state": s}) for s in (state, "x"))
    assert ours.status_code == 403 and "&lt;b&gt;Not assigned (access_denied)" in ours.text
    assert other.status_code == 403 and "Not assigned" not in other.text


def test_an_id_token_that_is_not_for_us_now_and_from_them_is_refused(provider, url):
    def admitted():
        with Person(follow_redirects=True) as client:
            return client.post(client.get(f"{url}sso").url, data={"sub": "3"}).status_code == 200

    provider.people["3"] = {"groups": "suppliers"}
    assert admitted()
    for provider.wrong in (
        {"aud": ["another"]},
        {"iss": "https://idp.invalid"},
        {"nonce": "old"},
        {"exp": 1},
    ):
        assert not admitted(), provider.wrong
    provider.wrong, provider.signs_with = {}, ECKey.generate_key(parameters={"kid": provider.key.kid})
    assert not admitted()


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


def test_a_provider_on_this_machine_is_not_reached_through_a_proxy(provider, monkeypatch):
    client = IdentityProvider(
        provider.url, CLIENT_ID, SECRET, scope="openid", claim="groups", rules=[], redirect=None
    )
    with socket.socket() as proxy:  # it never listens, so a call through it fails
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert client.begin("http://localhost/back")["url"].startswith(provider.url)
