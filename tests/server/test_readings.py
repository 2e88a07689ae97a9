import json

import pytest

from digline.core.events import Projected
from digline.server.readings import Shows
from digline.server.routes import ROUTES
from digline.store.activity_log import ACTIVITY, ActivityLog
from tests.support.marked import MARKER, marked
from tests.support.site import case_token, path_of, visitor

ACTIVITY_PAGE = "/tenants/acme/activity"


def test_readings_by_name_and_downloads_are_logged_by_token(cli, site):
    before = ActivityLog(site.root, "acme").count()
    reader, house, token = site.person("reader"), site.person("house"), case_token(site)
    site.stranger().submit("/login", username="owner", password="a wrong one")
    for person in (reader, house):
        for path in ("", "/runs/latest", "/runs/latest?lang=en", f"/cases/{token}", "/runs/latest/cases.csv"):
            person.get(site.suite + path)
    reader.submit("/logout")
    entries = json.loads(cli("activity", "--json").out)["entries"][before:]
    assert [(e["actor"], e["action"], e["run"], e["details"].get("cases")) for e in entries] == [
        ("reader", "signed_in", "", None),
        ("house", "signed_in", "", None),
        ("owner", "sign_in_failed", "", None),
        ("reader", "read", site.worse, []),
        ("reader", "read", "", [token]),
        ("reader", "downloaded", site.worse, []),
        ("house", "downloaded", site.worse, []),
        ("reader", "signed_out", "", None),
    ]
    assert MARKER not in json.dumps(entries)
    page = site.person("owner").get(ACTIVITY_PAGE, params={"show": "reading", "verify": 1}).text
    assert marked("case") in page and "The log is whole" in page and "Downloaded" not in page


def test_a_page_that_cannot_be_logged_is_not_shown(site):
    reader = site.person("reader")
    next(ACTIVITY.top(site.stored).glob("*.sqlite")).write_text("damaged")
    reply = reader.get(f"{site.suite}/runs/latest")
    assert reply.status_code == 422 and MARKER not in reply.text


@pytest.mark.parametrize(
    "route", [r for r in ROUTES if r.method == "GET" and r.rights.allowed], ids=lambda r: r.name
)
def test_a_route_records_what_it_declares_and_nothing_else(site, route):
    person = visitor(
        site,
        "house's token" if route.rights.sign_in == "token" else "house" if route.name == "ask" else "owner",
    )
    key = site.first if route.name == "receipt" else site.worse
    log = ActivityLog(site.root, "acme")
    before = log.count()
    path = path_of(site, route.path, key)
    if route.name == "preview":
        path = person.upload(f"{site.suite}/case-upload", "question\nWhy?").headers["location"]
    assert person.get(path).status_code == (303 if route.name == "next_review" else 200)
    recorded = [entry.event for entry in log.entries(count=log.count() - before)]
    if route.logs == "nothing":
        assert recorded == []
    elif route.logs == "own event":
        assert len(recorded) == 1
    else:
        (event,) = recorded
        assert (type(event), event.page) == route.logs
        assert event.run == key or "{key}" not in route.path
        assert bool(event.cases) == ("{token}" in route.path or "{note}" in route.path)


def test_every_page_that_is_read_or_downloaded_has_words_for_the_log():
    shown = [
        route.logs for route in ROUTES if isinstance(route.logs, Shows) and route.logs.event is not Projected
    ]
    unnamed = [page for event, page in shown if str(event(page=page).page_words) == "a page"]
    assert shown and unnamed == [], "add it to _PAGE_WORDS, in digline/core/events.py"
