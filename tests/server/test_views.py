import re
from dataclasses import replace

import pytest

from digline.core import CaseResult
from digline.host.baselines.approval import promote
from digline.store.baselines.approvals import APPROVALS
from digline.store.baselines.baseline import BASELINES
from digline.store.runs import journal
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import RUNS, write_run
from digline.store.runs.pruned import note_pruned
from tests.support.builders import HASH, day, run_of, snapshot, verdict
from tests.support.marked import MARKER, marked, marked_run
from tests.support.result_files import graded, promptfoo, row


def test_a_new_run_shows_without_a_restart(site):
    owner = site.person("owner")
    assert "1 of 3 cases got worse." in owner.get("/").text
    site.add(marked_run(on=3))
    assert "No case got worse." in owner.get("/").text


def test_a_damaged_newest_run_is_refused_in_the_readers_language_and_is_never_green(site):
    key = site.add(marked_run(on=3))
    RUNS.file(site.stored, key).write_text("{")
    reader, before = site.person("reader"), snapshot(site.stored.root)
    for name in (key, "latest"):
        reply = reader.get(f"{site.suite}/runs/{name}")
        assert reply.status_code == 422 and f"{key}.json è danneggiato" in reply.text
    overview, history = reader.get("/").text, reader.get(site.suite).text
    assert "verdict tone-unjudged" in overview and "più recente non è leggibile" in overview
    assert "Danneggiata" in history and site.worse in history
    assert snapshot(site.stored.root) == before


def test_an_unfinished_run_is_in_progress_while_held_and_interrupted_after(site):
    owner, header = site.person("owner"), journal.Header(1, day(9), HASH, "", "", None, {})
    with journal.holding(site.stored, header.key):
        journal.begin(site.stored, header)
        assert "A newer run is in progress." in owner.get("/").text
    assert "The newest run was interrupted." in owner.get("/").text
    assert owner.get(f"{site.suite}/runs/latest").status_code == 409


@pytest.mark.parametrize("who", ["owner", "house"])
def test_an_older_run_never_stands_in_for_a_newest_one_that_was_pruned(site, who):
    note_pruned(site.stored, site.worse)
    RUNS.file(site.stored, site.worse).unlink()
    person = site.person(who)
    pages = [person.get(path) for path in ("/", site.suite, f"{site.suite}/runs/latest")]
    assert [page.status_code for page in pages] == [200, 200, 404] and "1 suite needs attention" in pages[
        0
    ].text
    assert all("verdict tone-unjudged" in page.text and "deleted for its age" in page.text for page in pages)


def test_the_reference_joins_each_name_to_the_token_that_the_house_holds(site):
    reader, house = site.person("reader"), site.person("house")
    named = reader.get(f"{site.suite}/reference").text
    (token,) = re.findall(rf'{MARKER}-case</bdi></strong>\s*<br><code class="token">([\w-]+)<', named)
    assert f'"case_id": "{token}"' in house.get(f"{site.suite}/reference/baseline.json").text
    assert token in house.get(f"{site.suite}/runs/{site.worse}").text
    as_the_house = reader.get(f"{site.suite}/reference?view=house").text
    assert token in as_the_house and MARKER not in as_the_house
    assert "view=house" not in house.get(f"{site.suite}/reference").text


def test_a_suite_with_an_awkward_name_and_no_baseline_works_through_its_links(site):
    stored = replace(site.stored, name="è <b>#1?%")
    write_run(stored, run_of(verdict(0.0), suite=stored.name))
    owner = site.person("owner")
    (link,) = set(re.findall(r'href="([^"]*%231[^"]*/runs/[^"]*)"', owner.get("/").text))
    page = owner.get(link).text
    assert "No baseline yet" in page and "<b>" not in page
    assert "No baseline yet" in owner.get(link.partition("/runs/")[0] + "/reference").text
    assert owner.submit(f"{link}/promote", reason="First").status_code == 303
    assert BASELINES.file(stored).exists()


def test_long_lists_come_a_page_at_a_time(site):
    for minute in range(30):
        write_run(site.stored, replace(marked_run(), created_at=f"2026-04-01T00:{minute:02}:00+00:00"))
    owner = site.person("owner")
    pages = [
        owner.get(site.suite, params={"page": n}).text.count('<li class="run">')
        for n in ("1", "2", "99", "x")
    ]
    assert pages == [25, 7, 7, 25]


def test_cases_that_were_not_compared_are_said_on_the_card_and_shown_on_the_form(site):
    before = marked_run()
    results = [*before.results[:2], CaseResult("arrives", [verdict(0.0)])]
    key, owner = site.add(replace(marked_run(on=3), results=results)), site.person("owner")
    card, form = owner.get("/").text, owner.get(f"{site.suite}/runs/{key}/promote").text
    for words in (
        "1 new case fails.",
        "cases was not tried.",
        "set aside",
    ):
        assert words in card and words in form
    assert "arrives" in re.search(r'<section[^>]*id="failing".*?</section>', form, re.S)[0]


def test_sentinels_and_suspended_cases_are_not_counted_as_failing(site):
    assert (
        "1 of 1 cases passes every check." in site.person("owner").get(f"{site.suite}/runs/{site.first}").text
    )


def test_a_lost_baseline_is_not_taken_for_none(site):
    BASELINES.file(site.stored).unlink()
    owner, form = site.person("owner"), f"{site.suite}/runs/{site.worse}/promote"
    assert "its file is missing" in owner.get("/").text
    assert owner.submit(form, reason="First?").status_code == 400
    assert owner.submit(form, reason="No backup", accept="lost").status_code == 303


def test_damaged_details_are_named_and_never_taken_for_no_edit(site):
    DETAILS.file(site.stored, site.worse).write_text("{")
    owner = site.person("owner")
    report = owner.get(f"{site.suite}/runs/latest")
    assert report.status_code != 200 and "acme/details/support/" in report.text
    assert owner.get(site.suite).status_code == 200


def test_a_damaged_approval_is_named_and_hides_nothing(site):
    for path in APPROVALS.files(site.stored):
        path.write_text("{")
    owner = site.person("owner")
    report = owner.get(f"{site.suite}/runs/latest").text
    assert "1 of 3 cases got worse." in report and "acme/approvals/support/" in report
    assert site.worse in owner.get(site.suite).text
    assert owner.get(f"{site.suite}/reference/baseline.json").status_code == 200


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"tolerance": 0.0', f'"tolerance": {10**400}'),
        ('"schema_version": 21', f'"schema_version": {10**400}'),
        ('"resumed_at"', '"promoted_at": "0001-01-01T00:00:00+05:00", "resumed_at"'),
    ],
    ids=["tolerance", "schema", "year"],
)
def test_an_absurd_value_is_damage_and_not_a_crash(site, old, new):
    path, owner = RUNS.file(site.stored, site.worse), site.person("owner")
    path.write_text(path.read_text().replace(old, new))
    refused = owner.get(f"{site.suite}/runs/latest")
    assert (owner.get("/").status_code, refused.status_code) == (200, 422)
    assert "--run" not in refused.text


@pytest.mark.parametrize("who", ["owner", "house"])
def test_no_page_takes_a_lost_baseline_for_none(site, who):
    BASELINES.file(site.stored).unlink()
    person = site.person(who)
    for path in ("", "/runs/latest", "/runs/latest/report.html", "/reference"):
        page = person.get(site.suite + path).text
        assert "No baseline yet" not in page and ("file is missing" in page or "damaged" in page), path


def test_a_case_page_says_when_its_run_is_not_the_newest_or_the_approved_answer_is_damaged(site):
    owner = site.person("owner")
    link = re.search(r'href="([^"]+/cases/[\w-]+)', owner.get(f"{site.suite}/runs/latest").text)[1]
    assert "an earlier run" not in owner.get(link).text
    note_pruned(site.stored, "2027")
    RUNS.file(site.stored, site.first).write_text("{")
    page = owner.get(link).text
    assert "an earlier run" in page and "approved answer cannot be read" in page and site.first in page


def test_a_case_that_failed_in_the_baseline_too_is_marked_and_can_be_found(site):
    promote(site.stored, site.worse, replacing=site.first, rules=None, by="")
    site.add(marked_run((0.1, 0.2), on=3))
    page = site.person("owner").get(f"{site.suite}/runs/latest?show=not-passing").text
    assert "Known failure" in page and f"{MARKER}-case" in page and f"{MARKER}-ruler" not in page


def test_an_imported_run_is_read_by_name_and_by_the_house_without(site, cli, tmp_path):
    failed = graded("contains", 0, metric=marked("check"), reason=marked("reason"))
    (tmp_path / "results.json").write_bytes(promptfoo(row(marked("case"), failed)))
    key = cli("import", "promptfoo", "results.json", "--tenant", "acme", "--name", "faq").out.strip()
    page = f"/tenants/acme/suites/faq/runs/{key}"
    read, gated = site.person("reader").get(page), site.person("house").get(page)
    assert (read.status_code, gated.status_code) == (200, 200)
    assert marked("case") in read.text and MARKER not in gated.text
