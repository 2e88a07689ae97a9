import csv
import hashlib
import html
import io
import json
import re
import zipfile
from datetime import date

import pytest

from digline.host.access.named_view import NamedView
from digline.host.activity import Actor
from digline.host.audit.contents import gather
from tests.support.talk import PERSON

ACTIVITY_PAGE = "/tenants/acme/activity"


def files_in(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("locale", ["en", "it"])
def test_it_holds_no_name_unless_it_is_asked_to(cli, lived_in, locale):
    cli("audit", "--locale", locale, "--out", "plain.zip")
    cli("audit", "--locale", locale, "--out", "named.zip", "--names")
    plain, named = (b"".join(files_in(name).values()).lower() for name in ("plain.zip", "named.zip"))
    for name in (b"ottavia-17", b"zeno can wait", b"rude to ottavia", b"polite"):
        assert name in named and name not in plain
    assert b"zeno" not in plain and b"anna" not in re.findall(rb"\w+", plain)


def test_it_accounts_for_baselines_runs_decisions_erasures_and_releases(talk, cli):
    talk.reply("It is the greeting")
    talk.release(talk.draft("Write to a@example.com"), tick="1")
    cli("register", "--run", talk.worse, "--disposition", "rejected", "--reason", "Rude")
    cli("promote", "--run", talk.worse, "--replacing", talk.first)
    cli("policy", "--gate", "rules")
    cli("erase", "--case", "refund", "--reference", "DSR-14", "--yes")
    reply = talk.owner.get("/tenants/acme/audit.zip", params={"since": date.today(), "until": date.today()})  # noqa: DTZ011
    files = files_in(io.BytesIO(reply.content))
    page = html.unescape(files["index.html"].decode())
    for words in (
        "1 case got worse",
        "Rejected a run",
        "Changed the gate",
        "Made API token",
        "DSR-14",
        "greeting",
    ):
        assert words in page
    assert "a@example.com" not in page and talk.first in page and talk.worse in page
    assert sorted(files) == ["SHA256SUMS", "activity.json", "index.html", "reports/1.html", "reports/2.html"]

    cli("audit", "--until", "2020-01-01", "--out", "empty.zip")
    assert talk.first not in files_in("empty.zip")["index.html"].decode()
    assert (
        "ends before"
        in cli("audit", "--since", "2021-01-01", "--until", "2020-01-01", "--out", "x", expect=64).err
    )


def test_any_change_fails_the_check_which_needs_no_store(cli, run, tmp_path):
    cli("promote", "--run", run(), "--replacing", "none")
    fingerprint = cli("audit", "--out", "a.zip").out.split()[-1]
    assert fingerprint in cli("activity").out
    (tmp_path / ".digline").rename(tmp_path / "gone")
    cli("audit", "--verify", "a.zip", "--expecting", fingerprint)
    cli("audit", "--verify", "a.zip", "--expecting", "0" * 64, expect=1)

    files = files_in("a.zip")
    log = files["activity.json"].replace(b"promoted", b"decided")
    digests = (hashlib.sha256(each).hexdigest().encode() for each in (files["activity.json"], log))
    changes = [
        *(files | {name: content + b"\n"} for name, content in files.items()),
        *({name: content for name, content in files.items() if name != gone} for gone in files),
        files | {"more.html": b""},
        files | {"activity.json": log, "SHA256SUMS": files["SHA256SUMS"].replace(*digests)},
    ]
    for changed in changes:
        with zipfile.ZipFile("b.zip", "w") as archive:
            for name, content in changed.items():
                archive.writestr(name, content)
        cli("audit", "--verify", "b.zip", expect=1)
    cli("audit", "--verify", "suite.py", expect=1)


def test_the_log_is_narrowed_and_exported(talk, cli):
    cli("register", "--run", talk.worse, "--disposition", "rejected", "--reason", "=1+1")

    def actions(**query):
        return [
            each["action"] for each in talk.owner.get(f"{ACTIVITY_PAGE}.json", params=query).json()["entries"]
        ]

    assert actions(show="runs") == ["run_made"] * 2 and actions(person="EDITOR") == ["signed_in"]
    assert actions(show="decisions", of="support", since="2020-01-01") == ["promoted", "decided"]
    assert actions(of="other") == actions(until="2020-01-01") == []
    assert talk.owner.get(ACTIVITY_PAGE, params={"since": "yesterday"}).status_code == 400
    page = talk.owner.get(ACTIVITY_PAGE, params={"show": "runs"}).text
    assert f'/runs/{talk.worse}"><code>{talk.worse}' in page and re.search(r"UTC[+-]\d\d:\d\d", page)
    table = talk.owner.get(f"{ACTIVITY_PAGE}.csv", params={"show": "decisions"}).content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(table)))[-1][-1] == "'=1+1"
    assert table in cli("activity", "--kind", "decisions", "--csv").out


def test_who_saw_a_case_includes_those_who_opened_a_report_with_it(talk, cli, tmp_path):
    (tmp_path / "later.json").write_text('[{"id": "later", "vars": {"question": "Why?"}}]')
    later = cli("run", "--cases", "later.json").out.strip()
    talk.editor.get(f"{talk.suite}/runs/{talk.worse}")
    talk.person("reader").get(f"{talk.suite}/cases/{talk.token}", params={"run": talk.worse})
    talk.person("deputy").get(f"{talk.suite}/cases/{talk.other_token}", params={"run": talk.worse})
    talk.owner.get(f"{talk.suite}/runs/{later}/cases.csv")

    def who(case_id):
        return [
            each["actor"] for each in json.loads(cli("activity", "--case", case_id, "--json").out)["entries"]
        ]

    assert who(PERSON) == ["editor", "reader", "owner"] and who("later") == ["owner"]
    assert PERSON in html.unescape(talk.owner.get(ACTIVITY_PAGE, params={"case": talk.token}).text)


def test_a_past_run_keeps_its_verdict_when_the_policy_changes(cli, run, stored, tmp_path):
    cli("promote", "--run", run(), "--replacing", "none")
    (suite := tmp_path / "suite.py").write_text(suite.read_text().replace(', "zeno": "Zeno Neri"', ""))
    earlier, newest = run(), run()
    cli("policy", "--may-lose", "0")
    [record] = gather(tmp_path, "acme", "", "", names=True).suites
    assert [each.summary.verdict.exit_code for each in record.runs] == [0, 0, 0]
    view = NamedView(stored, "owner", Actor(tmp_path, "owner"))
    listing = view.listing(0, 5, historical=True)
    assert [each.verdict.exit_code for each in (*listing.runs, listing.newest)] == [0, 0, 0, 2]
    assert [view.report(key).verdict.exit_code for key in (earlier, newest)] == [0, 2]
