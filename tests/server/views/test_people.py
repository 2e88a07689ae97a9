"""The owner's page of people and API tokens, and the commands that do the same."""

import html
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from digline.core.events import SessionsEnded
from digline.host.accounts.api_tokens import issue_token
from digline.host.activity import Actor
from digline.store.activity_log import ActivityLog
from digline.store.people.accounts import ApiTokens
from tests.support.site import PASSWORD

PEOPLE, THEIRS = "/tenants/acme/people", "/tenants/elsewhere/people"
RUNS = "/api/v1/tenants/acme/suites/support/runs"


@pytest.fixture
def owner(site):
    return site.person("owner")


def change(person, what, page=PEOPLE, **fields):
    return person.submit(page, change=what, **fields)


def confirm(person, question, **fields):
    """Sends the form of a page that asks, and returns the page that follows."""
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', question.text))
    return html.unescape(person.post(PEOPLE, data=hidden | fields, follow_redirects=True).text)


def alert(reply):
    return html.unescape(re.search(r'role="alert">(.*?)</div>', reply.text, re.DOTALL)[1])


def consent_code(person):
    return re.search(r'id="consent-code">(\w+)<', person.get("/password").text)[1]


def made_by(site, name, label, tenant="acme"):
    return issue_token(Actor(site.root, name), tenant, "house", label=label, days=None)


def labels(site):
    return [token.label for token in ApiTokens(site.accounts).all()]


def test_an_owners_name_is_entered_in_no_other_tenants_log(site, owner):
    site.accounts.set_role("reader", "elsewhere", "reader")
    neighbour = site.person("neighbour")
    for what in ("end_sessions", "password", "role", "remove"):
        change(neighbour, what, THEIRS, name="reader", role="house", password="another password")
    assert "Signed reader out" in neighbour.get("/tenants/elsewhere/activity").text
    assert ActivityLog(site.root, "acme").entries(actor="neighbour") == []


def test_the_page_leaves_out_an_outsider_whom_an_earlier_release_entered(site, owner):
    Actor(site.root, "neighbour").record("acme", SessionsEnded(account="reader"))
    change(owner, "end_sessions", name="house")
    page = owner.get("/tenants/acme/activity", params={"verify": 1}).text
    assert "neighbour" not in page and page.count("Someone else") == 1 and "The log is whole" in page


def test_someone_of_another_tenant_is_added_with_their_code_which_works_once(site, owner):
    def add(name, code):
        return change(owner, "add_with_consent", name=name, code=code, role="house")

    neighbour = site.person("neighbour")
    code = consent_code(neighbour)
    refused = change(owner, "add", name="neighbour", password=PASSWORD, role="house")
    assert "consent code" in alert(refused) and "elsewhere" not in refused.text
    wrong = [add("neighbour", "0" * 20), add("neighbour", ""), add("nobody", code)]
    assert len({(reply.status_code, alert(reply)) for reply in wrong}) == 1
    assert f'value="{code}"' in wrong[-1].text and neighbour.get(site.suite).status_code == 404

    assert add("Neighbour", f" {code.upper()} ").status_code == 303
    assert site.accounts.find("neighbour").roles == {"acme": "house", "elsewhere": "owner"}
    assert "has access already" in alert(add("neighbour", consent_code(neighbour)))
    assert consent_code(neighbour) not in owner.get(PEOPLE).text
    change(owner, "remove", name="neighbour")
    assert add("neighbour", code).status_code == 400


def test_a_code_does_not_outlive_a_reset_of_the_password(site, owner):
    code = consent_code(site.person("reader"))
    change(owner, "password", name="reader", password="known to the owner")
    added = change(
        site.person("neighbour"), "add_with_consent", THEIRS, name="reader", code=code, role="owner"
    )
    assert added.status_code == 400


def test_removing_a_person_asks_first_and_revokes_the_tokens_that_are_ticked(site, owner):
    (gone, _), _ = made_by(site, "deputy", "nightly"), made_by(site, "deputy", "weekly")
    (own, _), (far, _) = made_by(site, "owner", "mine"), made_by(site, "deputy", "far", "elsewhere")
    assert 'value="remove"' not in owner.get(PEOPLE).text
    question = change(owner, "ask_remove", name="Deputy")
    assert site.accounts.find("deputy") and "They made 2 API tokens" in question.text
    assert own.id not in question.text and far.id not in question.text
    after = confirm(owner, question, revoke=[gone.id, own.id, far.id])
    assert "access is removed" in after and "1 API token is revoked" in after
    assert not site.accounts.find("deputy") and labels(site) == ["weekly", "mine", "far"]
    assert after.count("Its maker is not among") == 1


def test_revoking_a_token_asks_first_and_says_so_after(site, owner):
    (token, _), (far, _) = made_by(site, "deputy", "nightly"), made_by(site, "neighbour", "far", "elsewhere")
    assert 'value="revoke_token"' not in owner.get(PEOPLE).text
    assert "removed already" in alert(change(owner, "ask_revoke_token", token=far.id))
    question = change(owner, "ask_revoke_token", token=token.id)
    assert "nightly" in question.text and labels(site) == ["nightly", "far"]
    assert "The API token is revoked" in confirm(owner, question) and labels(site) == ["far"]
    assert "removed already" in confirm(owner, question)


def test_the_command_lists_a_removed_persons_tokens_or_revokes_them(cli, site):
    token, _ = made_by(site, "deputy", "nightly")
    made_by(site, "owner", "mine")
    made_by(site, "owner", "far", "elsewhere")
    assert token.id in cli("user", "remove", "Deputy").err
    cli("user", "remove", "owner", "--tenant", "acme", "--revoke-tokens")
    assert labels(site) == ["nightly", "far"]


def test_a_token_shows_its_maker_and_last_use(cli, site, owner):
    _, secret = made_by(site, "deputy", "nightly")
    api = site.stranger(headers={"Authorization": f"Bearer {secret}"})
    assert "Made by deputy  No use is recorded" in cli("token", "list").out
    assert api.get(RUNS).status_code == 200
    noted = ApiTokens(site.accounts).all()
    assert "Last used" in cli("token", "list").out
    assert re.search(r"By deputy[^<]*Last used", owner.get(PEOPLE).text)
    api.get(RUNS)
    assert ApiTokens(site.accounts).all() == noted
    ApiTokens(site.accounts).note_use(noted[0].id, "2020-01-01T00:00:00+00:00")
    api.get(RUNS)
    assert ApiTokens(site.accounts).all()[0].last_used_at > noted[0].last_used_at


def test_a_reload_makes_no_second_token_even_once_the_first_is_revoked(site, owner):
    form = owner.hidden_fields(PEOPLE) | {"change": "issue_token", "label": "nightly"}
    first, again = owner.post(PEOPLE, data=form), owner.post(PEOPLE, data=form)
    assert "dgl_" in first.text and "dgl_" not in again.text and "sent already" in alert(again)
    (token,) = ApiTokens(site.accounts).all()
    change(owner, "revoke_token", token=token.id)
    assert owner.post(PEOPLE, data=form).status_code == 409 and labels(site) == []
    assert "dgl_" in change(owner, "issue_token").text


@pytest.mark.parametrize("by", ["page", "command"])
def test_a_reset_ends_a_lockout_and_the_person_must_choose_their_own(cli, site, owner, monkeypatch, by):
    def choose(new):
        return house.submit("/password", present="a given password", new=new, again=new)

    house = site.stranger()
    tries = [house.submit("/login", username="house", password="a guess") for _ in range(6)]
    assert tries[-1].status_code == 429
    if by == "page":
        change(owner, "password", name="house", password="a given password")
    else:
        monkeypatch.setattr("sys.stdin", io.StringIO("a given password\n"))
        cli("user", "passwd", "house", "--password-stdin")
    assert house.submit("/login", username="house", password="a given password").status_code == 303
    for path in ("/", site.suite, f"{site.suite}/runs/latest/cases.csv"):
        assert house.get(path).headers["location"].startswith("/password")
    page = house.get("/password").text
    assert "Choose your own password" in page and "consent-code" not in page
    assert house.get("/logout").status_code == 200
    assert "you were given" in alert(choose("a given password"))
    choose("a password of my own")
    assert house.get(site.suite).status_code == 200


def test_a_first_password_must_be_replaced_too(site, owner):
    change(owner, "add", name="anna", password=PASSWORD, role="owner")
    anna = site.person("anna")
    sent = anna.submit("/password", PEOPLE, change="remove", name="reader")
    assert sent.headers["location"].startswith("/password") and site.accounts.find("reader")


@pytest.mark.parametrize(
    ("fields", "words", "kept"),
    [
        ({"what": "add", "name": "anna rossi"}, "cannot be a user name", 'value="anna rossi"'),
        ({"what": "add", "name": "anna", "role": "king"}, "Choose one from the list", 'value="anna"'),
        ({"what": "add", "name": "reader"}, "has access already", 'value="house" selected'),
        ({"what": "password", "name": "reader", "password": "short"}, "too short", "<details open>"),
        ({"what": "issue_token", "label": "nightly", "days": "0"}, "from 1 to", 'value="nightly"'),
    ],
)
def test_a_mistake_gets_words_for_the_form_which_keeps_what_was_typed(owner, fields, words, kept):
    reply = change(owner, **{"password": PASSWORD, "role": "house"} | fields)
    assert words in alert(reply) and not re.search(r"NAME|--|digline \w", alert(reply))
    assert kept in reply.text and PASSWORD not in reply.text


def test_the_password_form_speaks_of_no_name(owner):
    reply = owner.submit("/password", present="wrong", new="a new password", again="a new password")
    assert "Your present password is not right" in alert(reply)


@pytest.mark.parametrize(
    "fields",
    [
        {"change": "issue_token", "label": "nightly"},
        {"change": "add", "name": "anna", "password": PASSWORD, "role": "reader"},
        {"change": "remove", "name": "deputy"},
    ],
)
def test_both_halves_of_a_double_click_get_the_first_reply(site, fields):
    owner = site.person("owner", headers={"Sec-Fetch-Site": "same-origin"})
    form = owner.hidden_fields(PEOPLE) | fields
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: owner.post(PEOPLE, data=form), range(2))
    assert first.status_code == second.status_code < 400 and first.text == second.text


def test_removing_a_company_account_says_that_it_can_come_back(site, owner):
    site.accounts.create("anna (SSO)", None, None, {"acme": "reader"}, "issuer 1")
    assert "can come back" in change(owner, "ask_remove", name="anna (SSO)").text
    assert "can come back" not in change(owner, "ask_remove", name="deputy").text
