"""Who may open what, and that the house never meets a name."""

import re
import time

import pytest

from digline.core import run_to_json
from digline.host.access.projected_view import ProjectedView
from digline.host.accounts.operator import local_operator
from digline.host.accounts.people import accounts_of
from digline.server.app import create_app
from digline.server.dispatch import DeclaredRoute
from digline.server.rights import SIGNED_IN
from digline.server.routes import ROUTES
from digline.server.settings import Settings
from digline.store.baselines.approvals import APPROVALS
from digline.store.baselines.baseline import BASELINES
from digline.store.name_table.table import NAME_TABLE
from digline.store.runs.documents import RUNS
from tests.support.builders import snapshot
from tests.support.marked import MARKER, marked_run
from tests.support.site import PASSWORD, path_of, text_of, visitor
from tests.support.who_may import EVERYONE, NAMED, ROLES, RULES, TOKENS
from tools.catalogues import ROOT


def without_rights(app):
    """Routes that skip the table, or are about a tenant and name no role or right."""
    return [
        route.path
        for route in app.routes
        if route.path != "/static"
        and not (isinstance(route, DeclaredRoute) and (route.rights.allowed or "{tenant}" not in route.path))
    ]


def test_every_route_declares_its_rights(stored):
    app = create_app(Settings(stored.root, accounts_of(stored.root)))
    assert without_rights(app) == []
    app.add_route("/export", lambda request: None)
    app.routes.append(DeclaredRoute("all", "GET", "/tenants/{tenant}/all", print, SIGNED_IN, "nothing"))
    assert without_rights(app) == ["/export", "/tenants/{tenant}/all"]


def test_every_route_has_a_rule_in_the_tests_own_table():
    assert {(route.method, route.path) for route in ROUTES} == RULES.keys()


def test_one_name_is_one_address_with_the_same_rights():
    first = {}
    for route in ROUTES:
        assert first.setdefault(route.name, (route.path, route.rights)) == (route.path, route.rights)


def test_no_template_or_view_builds_an_address_by_hand():
    written = re.compile(
        r"""(href|src|action|hx-get|hx-post)="/|context\.url\(["']|redirect\(f?"/|/tenants/"""
    )
    sources = [*(ROOT / "templates").rglob("*.html"), *(ROOT / "server" / "views").glob("*.py")]
    assert (
        len(sources) > 40 and [path.name for path in sources if written.search(path.read_text("utf-8"))] == []
    )


@pytest.mark.parametrize("who", sorted(EVERYONE))
def test_every_route_and_method_against_everyone(site, who):
    person = visitor(site, who)
    before = snapshot(site.stored.root)
    csrf = re.search(r'name="csrf" value="(\w+)"', person.get("/login", follow_redirects=True).text)[1]
    for template in sorted({path for _, path in RULES}, key=lambda path: path == "/logout"):
        path = path_of(site, template, site.worse)
        rare = ("HEAD", "PUT", "PATCH", "DELETE") if who in ("owner", "house", "stranger") else ()
        for method in ("GET", *rare, "POST"):
            reply = person.request(method, path, data={"csrf": csrf, "replacing": site.first})
            allowed = RULES.get(("GET" if method == "HEAD" else method, template))
            assert outcome(reply) in expected(who, template, allowed), (method, template)
            assert MARKER not in text_of(reply) or (who in NAMED and who in (allowed or ()))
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
    if template.startswith("/api/"):
        return {404 if who == "neighbour's token" else 403 if who in TOKENS else 401}
    return {403 if who in ROLES else 404 if who == "neighbour" else "sign in"}


def test_no_form_is_taken_without_its_secret(site):
    owner, house = site.person("owner"), site.person("house")
    for (method, template), allowed in RULES.items():
        if method == "POST" and not template.startswith("/api/"):
            person = owner if "owner" in allowed else house
            reply = person.post(path_of(site, template, site.worse), data={"csrf": "0" * 64})
            assert reply.status_code == 403 and "did not come from this site" in reply.text


def all_that_is_shown(site, person, keys):
    paths = {path_of(site, template, key) for method, template in RULES if method == "GET" for key in keys}
    replies = [
        person.get(path, params=query)
        for path in paths
        for query in ({"lang": "en", "run": site.worse}, {"lang": "it", "view": "names"})
    ]
    assert max(reply.status_code for reply in replies) < 500
    return "".join(f"{reply.headers}{text_of(reply)}" for reply in replies)


def test_the_house_sees_the_counts_and_no_name(site):
    keys = [site.first, site.worse, site.add(marked_run(None, on=3, threshold=0.1, text="edited")), "latest"]
    keys.insert(0, site.trial)
    for house in (site.person("house"), visitor(site, "pipeline's token")):
        assert MARKER not in all_that_is_shown(site, house, keys)
    named = all_that_is_shown(site, site.person("reader"), keys)
    for what in (
        "case",
        "team",
        "check",
        "group",
        "answer",
        "expected",
        "reason",
        "path",
        "new",
        "approver",
        "asked",
        "must_say",
        "turn",
        "why",
        "remark",
        "passage",
        *("subject", "author", "file", "asker", "allower", "accepted"),
        *("comment", "draft", "withdrawn", "writer"),
    ):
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
        "run": RUNS.file(stored, site.worse),
        "stray": RUNS.file(stored, MARKER),
        "baseline": BASELINES.file(stored),
        "approval": next(APPROVALS.folder(stored).iterdir()),
        "name-table": NAME_TABLE.file(stored),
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
    monkeypatch.setattr(ProjectedView, "report", lambda self, key, today: {}[MARKER])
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
    assert [language(reader), language(reader, "/?lang=en"), language(reader)] == ["it", "en", "it"]
    reader.cookies.delete("digline_session")
    assert language(reader, "/login") == "it"
    reader = site.person("reader")
    assert (
        reader.get("/guide?lang=it&language=en").headers["location"] == "/guide" and language(reader) == "en"
    )
    assert language(site.person("owner", headers={"Accept-Language": "it"}), "/nowhere") == "it"
    assert 'reference?view=house&amp;language=it"' in reader.get(f"{site.suite}/reference?view=house").text


@pytest.mark.parametrize("page", ["/tenants/acme/people", "/tenants/acme/suites/support/erase"])
def test_the_local_view_that_may_promote_may_not_erase_or_give_access(site, page):
    with local_operator("acme", "owner") as operator:
        site.accounts = operator.accounts
        site.serve(operator=operator)
        (person := site.stranger()).get(f"/login/{operator.ticket}")
        assert (person.get("/tenants/acme/activity").status_code, person.get(page).status_code) == (200, 403)
