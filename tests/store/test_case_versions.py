import json
import subprocess
import sys
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core.cases import Case
from digline.store.case_versions import add_version
from digline.store.cases.database import STORED_CASES
from digline.store.cases.queries import Change, Wanted, reading_cases
from tests.support.builders import day
from tools.catalogues import ROOT

cases = st.builds(
    dict,
    expected=st.sampled_from(["yes", "no"]),
    group=st.sampled_from([None, "a", "b"]),
    suspended=st.sampled_from([None, "why"]),
)
steps = st.lists(
    st.dictionaries(st.sampled_from("abcd"), st.none() | cases, min_size=1), min_size=1, max_size=6
)


def store(stored, wanted, on=1):
    """`wanted` gives cases by id, and None for one to remove."""

    def plan(present, erased):
        changes = (Change((found := present.find(id)) and found.present, case) for id, case in wanted.items())
        return [each for each in changes if each.before != each.after]

    return add_version(stored, plan, kind="edit", reason="", by="ed", at=day(on))


def test_every_kept_version_reads_as_it_was_made_before_and_after_pruning(stored):
    names = count()

    @given(steps, st.integers(1, 7))
    def holds(steps, pruned_on):
        suite, now, made = replace(stored, name=f"s{next(names)}"), {}, {}
        for on, step in enumerate(steps, 1):
            wanted = {id: fields and Case(id, **fields) for id, fields in step.items()}
            now = {id: case for id, case in (now | wanted).items() if case}
            if version := store(suite, wanted, on):
                made[version.number] = (on, now)
        in_force = max([number for number, (on, _) in made.items() if on < pruned_on], default=1)
        for first in (1, in_force):
            with reading_cases(suite) as present:
                kept = {
                    each.number: {c.id: c for c in present.at(each.number)} for each in present.versions()
                }
                assert kept == {number: then for number, (_, then) in made.items() if number >= first}
                assert present.size().cases == len(now)
                assert set(present.tally("group")) == {case.group for case in now.values()} - {None}
            STORED_CASES.prune_versions(suite, day(pruned_on), dry_run=False)

    holds()


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (Wanted("PERCHE cosi"), ["bruno"]),
        (Wanted("my card"), ["anna"]),
        (Wanted('" OR *'), []),
        (Wanted(group="cards"), ["anna", "ottavia-17"]),
        (Wanted("dear", group="fees"), []),
        (Wanted(ids={"bruno"}), ["bruno"]),
    ],
)
def test_a_search_takes_words_as_they_are_typed(kept, wanted, found):
    with reading_cases(kept.stored) as present:
        matches, total = present.matching(wanted, 0, 10)
    assert ([each.case.id for each in matches], total) == (found, len(found))


def test_an_edit_stores_only_its_case(stored):
    store(stored, {f"c{n}": Case(f"c{n}", {"question": f"{n} " * 100}) for n in range(1000)})
    before = STORED_CASES.file(stored).stat().st_size
    store(stored, {"c7": Case("c7", {"question": "Why?"})})
    assert STORED_CASES.file(stored).stat().st_size - before < before / 50


def test_an_erased_case_leaves_every_version_and_cannot_come_back_with_or_without_its_id(cli, kept):
    kept.imports("id,question\nottavia-17,It is Ottavia Quaglia again")
    kept.imports("id,question\nanna,Where is my card?", "--replace")
    cli("erase", "--matching", "Quaglia", "--yes")
    held = b"".join(
        path.read_bytes() for path in (kept.root / ".digline").rglob("*") if path.is_file()
    ).lower()
    assert not any(trace in held for trace in (b"ttavia", b"quaglia", b"gli"))
    assert [[*kept.cases(number)] for number in (1, 2, 3)] == [["anna", "bruno"], ["anna", "bruno"], ["anna"]]
    for table in (
        "id,question\nottavia-17,Hello",
        "question\nI am Ottavia Quaglia",
        "q,note\nI am Ottavia Quaglia,x",
    ):
        assert "1 case was erased earlier" in kept.imports(table).err
    assert kept.version() == 3


MID_TRANSACTION = """
import os, signal, sys
from digline.cli.entry import invoke
from digline.store import case_versions

case_versions.add_to_tallies = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
invoke(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_kill_during_an_import_leaves_the_old_version_or_the_new(cli, kept, tmp_path):
    # Too much for SQLite's cache, so that the file itself has been written to when the kill comes.
    (tmp_path / "big.csv").write_text(
        "id,question\n" + "".join(f"c{n},{f'{n} ' * 200}\n" for n in range(4000))
    )
    (tmp_path / "small.csv").write_text("id,question\nzeno,Hi\nzoe,Ho")
    place, size = ("--tenant", "acme", "--name", "support"), STORED_CASES.file(kept.stored).stat().st_size

    def state(store):
        said = json.loads(cli("cases", "list", "--json", *place, "--store", store).out)
        return said["version"], len(said["cases"])

    assert (
        subprocess.run(
            [sys.executable, "-c", MID_TRANSACTION, "cases", "import", "big.csv", *place]
        ).returncode
        < 0
    )
    assert STORED_CASES.file(kept.stored).stat().st_size > size and state(tmp_path) == (1, 3)

    killer = [
        sys.executable,
        ROOT / "tests/support/killer.py",
        tmp_path,
        "cases",
        "import",
        "small.csv",
        "--replace",
        *place,
    ]
    copies = int(subprocess.run(killer, capture_output=True, text=True, check=True).stdout.split()[-1])
    assert {state(tmp_path / f"copy-{n + 1}") for n in range(copies)} == {(1, 3), (2, 2)}
