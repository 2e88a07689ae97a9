import json

import pytest

from digline.core.refusals import Conflict, Unreadable
from digline.host.runs.lookup import find_run
from digline.host.runs.run_list import list_runs
from digline.store.runs.documents import RUNS
from tests.support.builders import run_of, stored_run, verdict


def states(stored):
    listing = list_runs(stored)
    return [listing.state_of(run) for run in listing.runs]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:50],
        lambda text: text.replace('"acme"', '"other"'),
        lambda text: text.replace("2026-03-02", "2026-03-01"),
        lambda text: json.dumps(json.loads(text) | {"schema_version": 22}),
    ],
    ids=["cut short", "another tenant's", "misfiled", "newer schema"],
)
def test_a_damaged_newest_run_hides_no_other_and_is_never_stepped_over(stored, damage):
    first, second = (stored_run(stored, run_of(verdict(), on=n)) for n in (1, 2))
    RUNS.file(stored, second).write_text(damage(RUNS.file(stored, second).read_text()))
    assert [run.damaged for run in list_runs(stored).runs] == [True, False]
    with pytest.raises(Unreadable, match=f"{second}.*--run KEY"):
        find_run(stored, "latest")
    assert find_run(stored, "2026-03-01").key == first
    third = stored_run(stored, run_of(verdict(), on=3))
    assert find_run(stored, "latest").key == third


def test_an_interrupted_run_of_the_other_program_also_stops_latest(stored):
    stored_run(stored, run_of(verdict()))
    (RUNS.folder(stored) / ".pending").mkdir()
    (RUNS.folder(stored) / ".pending" / f"{run_of(on=2).key}.1.jsonl").touch()
    with pytest.raises(Conflict, match="has not finished"):
        find_run(stored, "latest")
