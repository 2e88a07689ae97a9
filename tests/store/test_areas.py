import importlib
import io
import pkgutil
import subprocess

import pytest

from digline import store
from digline.store.activity_log import ACTIVITY
from digline.store.areas import AREAS, PERSONAL_AREAS, area_of
from digline.store.base.layout import Area, CacheArea, PersonalArea, PlainArea
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.baselines.baseline import REPLACED
from digline.store.baselines.projected import PULLED_FACTS
from digline.store.cache.disk import EARLIER_CACHES
from digline.store.cases.reviews import REVIEWS
from digline.store.name_table.table import NAME_TABLE, NAME_TABLE_ID
from digline.store.people.accounts import ACCOUNTS
from digline.store.people.outbox import OUTBOX
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.requests.folders import SCRATCH
from digline.store.runs.documents import RUNS, TRIALS
from digline.store.runs.earlier_details import EARLIER_DETAILS
from digline.store.runs.journal_area import JOURNALS, LATER_JOURNALS, PEER_JOURNALS, REQUEST_JOURNALS
from digline.store.threads.check_names import CHECK_NAMES
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES
from digline.store.upkeep import LAST_BACKUP, PROBE
from tests.support.builders import DIGLINE, files_of_no_area
from tests.support.marked import MARKER
from tools.catalogues import ROOT
from tools.used_store import PASSWORD, UsedStore


@pytest.fixture
def used(cli, tmp_path, monkeypatch, sandbox):
    """A store that today's code has put through everything. Returns its files."""

    class InThisProcess(UsedStore):
        def _call(self, *arguments, check=True, **variables):
            if "DIE_AT" in variables:
                return super()._call(*arguments, check=check, **variables)
            with monkeypatch.context() as patch:
                patch.setattr("sys.stdin", io.StringIO(PASSWORD))
                for name, value in variables.items():
                    patch.setenv(name, value)
                refused = 0 if check else 64
                return subprocess.CompletedProcess(arguments, refused, cli(*arguments, expect=refused).out)

    InThisProcess(DIGLINE, tmp_path)
    return [path for path in (tmp_path / ".digline").rglob("*") if path.is_file()]


@pytest.mark.strays
def test_each_file_of_a_well_used_store_has_an_area_that_says_truly_whether_it_is_personal(used, stored):
    assert files_of_no_area(stored.root) == []
    areas = {path: area_of(stored.root, path) for path in used if not path.name.startswith(".")}
    # These take a mishap, another program, an earlier release, or a server.
    elsewhere = {ERASURE_INTENT, PEER_JOURNALS, LATER_JOURNALS, PULLED_FACTS, REVIEWS, ACCEPTANCES, SCRATCH}
    elsewhere |= {MESSAGES, NOTES, CHECK_NAMES, OUTBOX, LAST_BACKUP, PROBE, *EARLIER_DETAILS, *EARLIER_CACHES}
    elsewhere |= {REQUEST_JOURNALS}
    assert set(AREAS) - set(areas.values()) == elsewhere, "use it in tools/used_store.py"
    naming = {area for path, area in areas.items() if b"iccol" in path.read_bytes()}
    assert len(naming) >= 7 and all(area.personal for area in naming)

    strays = [RUNS.top(stored).with_name("comments") / "support.json", RUNS.folder(stored) / "notes.txt"]
    for stray in strays:
        stray.parent.mkdir(exist_ok=True)
        stray.write_text("Niccolò")
    assert sorted(files_of_no_area(stored.root)) == strays


def test_every_declared_area_is_in_the_list_and_is_one_of_the_three_kinds():
    modules = [
        importlib.import_module(each.name) for each in pkgutil.walk_packages(store.__path__, "digline.store.")
    ]
    declared = {value for module in modules for value in vars(module).values() if isinstance(value, Area)}
    declared |= {*EARLIER_CACHES}
    assert declared == set(AREAS) and len({area.path for area in AREAS}) == len(AREAS)
    assert (AREAS[0], *AREAS[-3:]) == (NAME_TABLE, TRIALS, RUNS, ACTIVITY), "a new area goes before TRIALS"
    assert all(isinstance(area, PersonalArea | PlainArea | CacheArea) for area in AREAS)


def personal_areas_without(text, stored):
    def holds(area):
        return any(path.exists() and text.encode() in path.read_bytes() for path in area.files(stored))

    return {area for area in PERSONAL_AREAS if not holds(area)} - {*EARLIER_DETAILS}


def test_the_tests_of_what_the_house_sees_have_a_marker_in_every_personal_area(site):
    site.person("reader").get(f"{site.suite}/runs/latest")
    only_after_a_mishap = {ERASURE_INTENT, JOURNALS, LATER_JOURNALS, PEER_JOURNALS, REPLACED, SCRATCH}
    only_after_a_mishap |= {REQUEST_JOURNALS}
    all_for_the_house = {CHECK_NAMES}
    assert personal_areas_without(MARKER, site.stored) == only_after_a_mishap | all_for_the_house, (
        "plant one in tests/support/site.py"
    )


def test_the_tests_of_erasure_have_their_person_in_every_personal_area(lived_in, stored):
    missing = personal_areas_without("ttavia", stored)
    assert missing == {ERASURE_INTENT, PEER_JOURNALS}, "put her there in tests/support/lived_in.py"


def test_an_area_cannot_hold_personal_data_without_a_way_to_find_and_erase_it():
    with pytest.raises(TypeError, match=r"erase.*personal_data"):
        PersonalArea("{tenant}/comments/{suite}.json", version=1)


@pytest.mark.parametrize(
    ("path", "area"),
    [
        ("acme/runs/support/2026.json", RUNS),
        ("acme/runs/support/.writing-1~x", RUNS),
        ("acme/runs/support/.pending/2026.1.jsonl", PEER_JOURNALS),
        ("acme/runs/support/old/2026.json", None),
        ("acme/baselines/support.json.bak", None),
        ("acme/name-table/support.sqlite-journal", NAME_TABLE),
        ("acme/name-table-id/.gitignore", NAME_TABLE_ID),
        ("acme/index/support.sqlite", EARLIER_CACHES[-1]),
        ("acme/.gitignore", None),
        (".accounts/accounts.sqlite", ACCOUNTS),
    ],
)
def test_which_area_owns_a_path(tmp_path, path, area):
    found = area_of(tmp_path, tmp_path / ".digline" / path)
    assert found is area


def test_the_manual_gives_each_areas_path_and_version():
    rows = (ROOT / "docs/reference/formats.md").read_text("utf-8").splitlines()
    for area in set(AREAS) - {*EARLIER_DETAILS, *EARLIER_CACHES}:
        row = next((row for row in rows if row.startswith(f"| `{area.path}` |")), "")
        assert row, f"add {area.path} to docs/reference/formats.md"
        assert area.version is None or f"` {area.version}" in row, area.path
        assert ("| yes |" in row) == area.personal, area.path
