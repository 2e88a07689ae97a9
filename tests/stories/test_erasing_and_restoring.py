"""People are erased, and backups made and restored, in any order."""

import json
import re
from pathlib import Path
from random import Random
from urllib.parse import quote

import pytest

from digline.store.base.layout import StoredSuite
from digline.store.cases.queries import reading_cases
from digline.store.runs.documents import read_run, run_keys

PEOPLE = [("Ottavia", "Quaglia"), ("Niccolò", "Zampieri")]
TRACES = [rb"ottavia|quaglia", rb"niccol|zampieri"]
SUITE = """
from digline.core import Contains
from digline.run import Case, Response, Suite

def target(case):
    said = " | ".join(f"{name}: {value}" for name, value in case.vars.items())
    return Response(f"ok {said}" if "broken" not in said else "no", input=said, context=[said])

files = ["prompt.md"]
suite = Suite("acme", "test", "support", [Contains("ok")], [Case("x")], artifacts=files, pinned=files)
"""


def spelt(dice, first, last):
    return dice.choice(
        [
            f"{first} {last}",
            f"{last.upper()}, {first.upper()}",
            f"{first}_{last}2".lower(),
            f"{first}.{last}84@example.org".lower(),
            f"{last}{first}",
            quote(f"{first} {last}"),
            f"{first}&nbsp;{last}",
            f"{first} Maria {last}",
            json.dumps({"nome": first, "eta": 41, "cognome": last}),
            f"{first} {last}, or Sig.ra {last}",
        ]
    )


def cases_with(dice):
    """Each person has a case of their own, and is mentioned in three of other people's."""
    cases = [
        {"id": f"plain-{n}", "vars": {"q": f"Marco Verdi asks {n}" if n else "broken"}} for n in range(4)
    ]
    for n, person in enumerate(PEOPLE):
        first, last = person
        cases.append({"id": f"own-{n}", "vars": {"q": f"I am {spelt(dice, *person)}"}})
        places = [
            {"vars": {"q": f"my neighbour {spelt(dice, *person)} told me"}},
            {"vars": {"q": "told me", "first": first, "age": 3, "last": last}},
            {"vars": {"q": "told me", "owes": {spelt(dice, *person): 3}}},
            {"vars": {"q": "told me"}, "expected": spelt(dice, *person)},
            {"vars": {"q": "told me"}, "context": [spelt(dice, *person)], "must_say": [spelt(dice, *person)]},
        ]
        cases += [{"id": f"other-{n}-{m}", **each} for m, each in enumerate(dice.sample(places, 3))]
    return cases


@pytest.mark.parametrize("seed", range(4))
def test_the_name_is_in_no_file_and_all_else_is_as_it_was(cli, tmp_path, seed):
    dice, store = Random(seed), tmp_path / "store-0"

    def both():
        return " and ".join(spelt(dice, *person) for person in PEOPLE)

    def digline(*arguments, **expected):
        return cli(*arguments, "--store", store, **expected).out

    def state():
        stored, gate = StoredSuite(store, "acme", "support"), json.loads(digline("compare", "--json"))
        runs = [read_run(stored, key).results for key in run_keys(stored)]
        with reading_cases(stored) as present:
            cases = present.at(present.size().version)
        assert all("told me" in case.vars["q"] for case in cases if case.id.startswith("other"))
        others = [[(c.case_id, c.passes) for c in run if c.case_id.startswith("other")] for run in runs]
        plain = [c for run in runs for c in run if c.case_id.startswith("plain")]
        return (
            gate["state"],
            gate["cautions"],
            gate["counts"],
            others,
            plain,
            [c for c in cases if "plain" in c.id],
        )

    Path("suite.py").write_text(SUITE)
    Path("prompt.md").write_text(f"Be kind to {both()}.", "utf-8")
    Path("cases.json").write_text(json.dumps(cases_with(dice)))
    digline("cases", "import", "cases.json", "--reason", f"From {both()}")
    digline("run", "--stored-cases", "--label", both()[:200])
    digline(
        "promote", "--run", "latest", "--replacing", "none", "--reason", f"Good for {both()}", "--no-measure"
    )
    digline("run", "--stored-cases", "--meta", f"ticket={both()}")
    digline("register", "--run", "latest", "--disposition", "unsure", "--reason", both())
    before, backups, erased = state(), [], []

    steps = ["backup", *dice.sample([0, 1, "backup", "restore", "restore"], 5), "restore"]
    for n, step in enumerate(steps, 1):
        if step == "backup":
            backups.append(f"backup-{n}.tar.gz")
            digline("backup", "--out", backups[-1], "--unencrypted")
        elif step == "restore":
            Path("receipts.json").write_text(digline("erase", "--receipts"))
            store = tmp_path / f"store-{n}"
            digline("restore", dice.choice(backups), "--erasures", "receipts.json")
        else:
            receipt = digline("erase", "--case", f"own-{step}", "--strike", " ".join(PEOPLE[step]), "--yes")
            assert "still mention" not in receipt
            erased.append(step)
        files = [path for path in store.rglob("*") if path.is_file()]
        for person, trace in enumerate(TRACES):
            holding = [path for path in files if re.search(trace, path.read_bytes(), re.I)]
            assert (holding == []) == (person in erased), (steps[:n], holding)
        assert state() == before


def test_a_receipt_that_holds_no_name_says_so_after_a_restore(cli, tmp_path, run):
    run()
    cli("backup", "--out", "backup.tar.gz", "--unencrypted")
    cli("erase", "--matching", "Ottavia Quaglia", "--yes")
    export = json.loads(cli("erase", "--receipts").out)
    export["receipts"][0]["receipt_version"] = 1
    del export["receipts"][0]["parts"][0]["struck"]
    Path("receipts.json").write_text(json.dumps(export))
    said = cli("restore", "backup.tar.gz", "--store", "restored", "--erasures", "receipts.json").out
    [receipt] = json.loads(cli("erase", "--receipts", "--store", "restored").out)["receipts"]
    assert "Search for them again" in said and receipt["undone_in"] == ["support"]
