"""Who may open what, and that the house never meets a name."""

import re
import time
from contextlib import suppress

import pytest

from digline.core import Refusal, run_to_json
from digline.host.access.suite_view import SuiteAccess
from digline.host.accounts.api_tokens import issue_token
from digline.host.activity import Actor
from digline.report.language import preferred_language
from digline.server.app import create_app
from digline.server.settings import Settings
from digline.store.name_table import minting
from tests.builders import snapshot
from tests.marked import MARKER, marked, marked_run
from tests.server.conftest import PASSWORD

T = "/tenants/{tenant}"
S = T + "/suites/{suite}"
RUN = S + "/runs/{key}"
ROLES = {"reader", "owner", "house"}
TOKENS = {"house's token", "owner's token"}
EVERYONE = {"stranger", "neighbour", "neighbour's token", *ROLES, *TOKENS}

# Stated apart from the application's own table, so that a new or changed rule has to be made twice.
WHO_MAY = [
    (EVERYONE, ["GET /healthz", "GET POST /login", "GET /login/{ticket}", "GET /sso", "GET /sso/callback"]),
    ({"neighbour", *ROLES}, ["GET /", "GET /guide", "GET POST /logout", "GET POST /password"]),
    (ROLES, [f"GET {S}", f"GET {S}/live", f"GET {S}/diff", f"GET {S}/cases/{{token}}", f"GET POST {RUN}"]),
    (ROLES, [f"GET {RUN}/report.html", f"GET {RUN}/cases.csv", f"GET {S}/reference"]),
    (ROLES, [f"GET {S}/reference/baseline.json"]),
    ({"reader", "owner"}, [f"GET POST {S}/resolve"]),
    ({"owner"}, [f"GET POST {RUN}/promote", f"GET POST {RUN}/decide", f"GET {RUN}/receipt"]),
    ({"owner"}, [f"GET POST {S}/erase", f"GET {T}/activity", f"GET POST {T}/people"]),
    (TOKENS, [f"GET /api/v1{path}" for path in (f"{S}/baseline", f"{S}/runs", RUN, f"{RUN}/gate")]),
]
RULES = {
    (method, line.split()[-1]): who
    for who, lines in WHO_MAY
    for line in lines
    for method in line.split()[:-1]
}


def path_of(site, template, key):
    token = "x" * 21 + "A"
    with suppress(Refusal), minting(site.stored) as mint:
        token = mint("case", marked("case"))
    return template.format(tenant="acme", suite="support", key=key, ticket="x", token=token)


def visitor(site, who):
    name, is_token, _ = who.partition("'s token")
    if not is_token:
        return site.stranger() if who == "stranger" else site.person(who)
    tenant, role = ("elsewhere", "owner") if name == "neighbour" else ("acme", name)
    _, secret = issue_token(Actor(site.stored.root, "test"), tenant, role, label="", days=None)
    return site.stranger(headers={"Authorization": f"Bearer {secret}"})


def test_every_route_of_the_application_has_a_rule_here(site):
    *routes, static = create_app(Settings(site.stored.root, site.accounts)).routes
    assert {(method, route.path) for route in routes for method in route.methods - {"HEAD"}} == RULES.keys()
    assert static.path == "/static"


@pytest.mark.parametrize("who", sorted(EVERYONE))
def test_every_route_and_method_against_everyone(site, who):
    person = visitor(site, who)
    before = snapshot(site.stored.root)
    csrf = re.search(r'name="csrf" value="(\w+)"', person.get("/login", follow_redirects=True).text)[1]
    for template in sorted({path for _, path in RULES}, key=lambda path: path == "/logout"):
        path = path_of(site, template, site.worse)
        for method in ("GET", "HEAD", "PUT", "PATCH", "DELETE", "POST"):
            reply = person.request(method, path, data={"csrf": csrf, "replacing": site.first})
            allowed = RULES.get(("GET" if method == "HEAD" else method, template))
            assert outcome(reply) in expected(who, template, allowed), (method, template)
            assert MARKER not in reply.text or (who in ("reader", "owner") and who in (allowed or ()))
    assert snapshot(site.stored.root) == before


def outcome(reply):
    return "sign in" if reply.headers.get("location", "").startswith("/login?next=") else reply.status_code


def expected(who, template, allowed):
    if allowed is None:
        return {405}
    if allowed == EVERYONE:  # no password is given here, and there is no ticket or identity provider
        return {200, 303, 401, 404}
    if who in allowed:  # a form is sent empty, so it is refused for what it lacks
        return {200, 303, 400} | ({403} if template == "/password" else set())
    if allowed == TOKENS:
        return {404 if who == "neighbour's token" else 401}
    return {403 if who in ROLES else 404 if who == "neighbour" else "sign in"}


def test_no_form_is_taken_without_its_secret(site):
    owner = site.person("owner")
    for method, template in RULES:
        if method == "POST":
            reply = owner.post(path_of(site, template, site.worse), data={"csrf": "0" * 64})
            assert reply.status_code == 403 and "did not come from this site" in reply.text


def all_that_is_shown(site, person, keys):
    paths = {path_of(site, template, key) for method, template in RULES if method == "GET" for key in keys}
    replies = [
        person.get(path, params=query)
        for path in paths
        for query in ({"lang": "en"}, {"lang": "it", "view": "names"})
    ]
    assert max(reply.status_code for reply in replies) < 500
    return "".join(f"{reply.headers}{reply.text}" for reply in replies)


def test_the_house_sees_the_counts_and_no_name(site):
    keys = [site.first, site.worse, site.add(marked_run(None, on=3, threshold=0.1, text="edited")), "latest"]
    assert MARKER not in all_that_is_shown(site, site.person("house"), keys)
    named = all_that_is_shown(site, site.person("reader"), keys)
    for what in ("case", "team", "check", "group", "answer", "expected", "reason", "path", "new", "approver"):
        assert f"{MARKER}-{what}" in named
    for key in keys:
        pages = [site.person(who).get(f"{site.suite}/runs/{key}?lang=en").text for who in ("house", "reader")]
        verdicts = [re.search(r'<p class="state">.*?</div>', page, re.S)[0] for page in pages]
        assert verdicts[0] == verdicts[1]
    assert "1 pinned file changed" in verdicts[0]


@pytest.mark.parametrize("file", ["run", "stray", "baseline", "approval", "name-table"])
def test_no_damage_shows_the_house_a_name(site, file):
    house, stored = site.person("house"), site.stored
    house.get(f"{site.suite}/reference")
    path = {
        "run": stored.run(site.worse),
        "stray": stored.run(MARKER),
        "baseline": stored.baseline,
        "approval": next(stored.folder("approvals").iterdir()),
        "name-table": stored.file("name-table", ".sqlite"),
    }[file]
    path.write_text(run_to_json(marked_run()).replace('"tenant"', f'"{MARKER}": 1, "tenant"'))
    shown = "".join(
        all_that_is_shown(site, who, [site.worse, "latest"])
        for who in (house, visitor(site, "house's token"))
    )
    assert MARKER not in shown
    assert "damaged or unfinished" in shown or file == "approval"
    assert path.name in all_that_is_shown(site, site.person("owner"), [site.worse, "latest"])


def test_a_bug_shows_no_name_on_the_page_or_in_the_log(site, monkeypatch, caplog):
    monkeypatch.setattr(SuiteAccess, "reading", lambda self, key: {}[MARKER])
    reply = site.person("house").get(f"{site.suite}/runs/latest")
    assert reply.status_code == 500 and "KeyError" in caplog.text
    assert MARKER not in reply.text + caplog.text


def test_a_missing_role_is_refused_in_the_readers_language(site):
    assert (
        "Il tuo ruolo non lo consente." in site.person("reader").get(f"{site.suite}/runs/latest/promote").text
    )


@pytest.mark.parametrize("name", ["owner", "nobody"])
def test_a_wrong_password_and_an_unknown_name_get_the_same_refusal(site, name):
    stranger = site.stranger(headers={"Accept-Language": "it-IT,it;q=0.9"})
    reply = stranger.submit("/login", username=name, password="not the password")
    assert reply.status_code == 401 and "Il nome o la password non sono corretti." in reply.text
    assert "not the password" not in reply.text and stranger.get("/").status_code == 303


def test_sign_in_needs_its_own_form(site):
    assert site.stranger().post("/login", data={"username": "owner", "password": PASSWORD}).status_code == 403


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/tenants/acme?x=1", "/tenants/acme?x=1"),
        ("//evil.example", "/"),
        ("/\\evil.example", "/"),
        ("https://evil.example", "/"),
        ("/\t/evil.example", "/"),
    ],
)
def test_sign_in_returns_only_to_our_own_pages(site, asked, reached):
    stranger = site.stranger()
    page = str(stranger.base_url.copy_with(path="/login", params={"next": asked}))
    reply = stranger.submit(page, username="Owner", password=PASSWORD)
    assert reply.headers["location"] == reached
    assert "HttpOnly" in reply.headers["set-cookie"] and "SameSite=lax" in reply.headers["set-cookie"]


def test_a_session_ends_on_the_server_by_signing_out_or_by_age(site, monkeypatch):
    leaving, staying = site.person("owner"), site.person("owner")
    copied = site.stranger(cookies=dict(leaving.cookies))
    assert copied.get("/").status_code == 200
    leaving.submit("/logout")
    assert (copied.get("/").status_code, staying.get("/").status_code) == (303, 200)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert staying.get("/").status_code == 303


def test_every_reply_is_guarded_and_only_known_hosts_are_served(site):
    owner = site.person("owner")
    for path in ("/", "/nowhere", f"{site.suite}/reference/baseline.json"):
        headers = owner.get(path).headers
        assert (
            headers["cache-control"] == "no-store"
            and "default-src 'none'" in headers["content-security-policy"]
        )
    assert owner.get("/", headers={"Host": "dash.example"}).status_code == 400
    assert owner.post("/logout", data={"csrf": "x" * 2**20}).status_code == 413
    site.serve(allowed_hosts=("dash.example",))
    assert site.stranger().get("/healthz", headers={"Host": "Dash.example:443"}).text == "ok"


@pytest.mark.parametrize("passed_on", ["/digline", ""], ids=["kept", "stripped"])
def test_behind_a_proxy_everything_keeps_the_prefix(site, passed_on):
    session = dict(site.person("owner").cookies)
    site.serve(root_path="/digline/")
    assert site.stranger().get(f"{passed_on}/").headers["location"] == "/digline/login?next=%2F"
    assert "Path=/digline;" in site.stranger().get(f"{passed_on}/login").headers["set-cookie"]
    owner = site.stranger(cookies=session)
    assert owner.get(f"{passed_on}/static/digline.css").status_code == 200
    for path in ("/", site.suite, f"{site.suite}/runs/latest", f"{site.suite}/runs/latest/promote"):
        links = re.findall(r'(?:href|src|action)="([^"#]+)', owner.get(passed_on + path).text)
        assert len(links) > 6 and all(link.startswith("/digline/") for link in links)


def test_the_language_is_the_choice_then_the_accounts_then_the_browsers(site):
    def language(person, path="/"):
        return re.search(r'<html lang="(\w+)"', person.get(path).text)[1]

    reader = site.person("reader", headers={"Accept-Language": "en"})
    assert [language(reader), language(reader, "/?lang=en"), language(reader)] == ["it", "en", "en"]
    assert language(site.person("owner", headers={"Accept-Language": "it"}), "/nowhere") == "it"
    assert 'reference?view=house&amp;lang=it"' in reader.get(f"{site.suite}/reference?view=house").text


@pytest.mark.parametrize(
    ("header", "code"),
    [("de, it;q=0.8, en;q=0.5", "it"), ("it;q=0.1, en-GB", "en"), ("it;q=0", "en"), (";;,q=", "en")],
)
def test_accept_language(header, code):
    assert preferred_language(header) == code
