"""Two editors save, upload and undo, and no change goes without being named to whoever takes it back."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from digline.cases.export import write_case_file
from digline.cases.stored_form import case_to_text
from digline.core.cases import Case
from digline.core.refusals import Conflict
from digline.host.access.cases_view import CasesView
from digline.host.cases import drafts
from digline.host.cases.case_edits import add_case, change_case, restore_version, undo_version
from digline.host.cases.case_imports import file_to_import, import_cases
from digline.store.cases.queries import reading_cases


class Editors:
    """Each change writes a mark of its own, by which the test knows whose it is."""

    def __init__(self, stored, folder, seed):
        self.stored, self.view, self.file, self.dice = (
            stored,
            CasesView(stored),
            Path(folder, "a.csv"),
            Random(seed),
        )
        self.made, self.count = {}, 0
        for id in "abc":
            add_case(stored, Case(id, {"q": id}), by="setup", reason="")

    def present(self):
        with reading_cases(self.stored) as cases:
            return (version := cases.size().version), cases.at(version)

    def marks(self):
        return set(re.findall(r"mark\d+", "".join(map(case_to_text, self.present()[1]))))

    def typed(self, case):
        self.count += 1
        mark, field = (
            f"mark{self.count}",
            self.dice.choice(["also_accepted", "must_say", "expected", "group"]),
        )
        return replace(
            case, **{field: mark if field in ("expected", "group") else [*getattr(case, field), mark]}
        )

    def save(self, by, opened):
        """As the form does. After a conflict the page shows what the other one changed, and is sent again."""
        if not opened[1]:
            return set()
        shown = self.dice.choice(opened[1])
        typed, now = drafts.draft_of(self.typed(shown), ["q"]), self.view.find(shown.id)
        seen = max(each.number for each in self.view.versions_of(shown.id) if each.number <= opened[0])
        try:
            change_case(
                self.stored,
                shown.id,
                lambda c: drafts.with_draft(c, ["q"], typed),
                seen=seen,
                by=by,
                reason="",
            )
            return set(re.findall(r"mark\d+", f"{shown.expected} {shown.group}"))
        except Conflict:
            draft = drafts.carried_over(*(drafts.draft_of(each, ["q"]) for each in (shown, now.case)), typed)
            change_case(
                self.stored,
                shown.id,
                lambda c: drafts.with_draft(c, ["q"], draft),
                seen=now.version,
                by=by,
                reason="",
            )
            return set(re.findall(r"mark\d+", f"{now.case.expected} {now.case.group}"))

    def add(self, by, opened):
        add_case(self.stored, self.typed(Case(f"n{self.count}", {"q": f"n{self.count}"})), by=by, reason="")
        return set()

    def upload(self, by, opened):
        if not opened[1]:
            return set()
        had = {case.id for case in self.present()[1]}
        self.file.write_bytes(write_case_file([self.typed(opened[1][0]), *opened[1][1:]], ".csv"))
        file, replacing = file_to_import(self.stored, self.file, None), self.dice.random() < 0.3
        done = import_cases(self.stored, file, replacing=replacing, by=by, reason="")
        assert {case.id for case in self.present()[1]} <= had
        edited = re.findall(r"mark\d+", f"{opened[1][0].expected} {opened[1][0].group}")
        return {*edited, *self.of(version.number for each in done.undoing.values() for version in each)}

    def undo(self, by, opened):
        number = self.dice.randint(min(4, version := self.present()[0]), version)
        undo_version(self.stored, number, seen=version, by=by, reason="")
        return self.of([number])

    def go_back(self, by, opened):
        named = self.view.work_since(opened[0], self.view.back_to(opened[0]))
        restore_version(self.stored, opened[0], seen=self.present()[0], by=by, reason="")
        return self.of(version.number for each in named.values() for version in each)

    def of(self, versions):
        return {mark for number in versions for mark in self.made.get(number, ())}


@pytest.mark.parametrize("seed", range(8))
def test_no_change_is_lost_unnamed(stored, tmp_path, seed):
    editors = Editors(stored, tmp_path, seed)
    opened = dict.fromkeys("AB", editors.present())
    for _ in range(30):
        by = editors.dice.choice("AB")
        act = editors.dice.choice(
            [*[editors.save] * 4, editors.add, editors.upload, editors.upload, editors.undo, editors.go_back]
        )
        (version, _), before = editors.present(), editors.marks()
        named = act(by, opened[by])
        assert before - editors.marks() <= named, act.__name__
        if editors.present()[0] > version:
            editors.made[version + 1] = editors.marks() - before
        if editors.dice.random() < 0.5:
            opened[by] = editors.present()


def test_undoing_an_import_keeps_what_a_colleague_did_since(kept):
    kept.imports("id,question,expected\nanna,Spoilt,wrong\nbad,Why?,no\nworse,How?,no\n")
    number, colleague = kept.version(), kept.person("owner")
    colleague.submit(kept.page_of("anna") + "/edit", expected="mended")
    colleague.submit(kept.page_of("bad") + "/edit", expected="yes")
    before, editor, page = kept.cases(), kept.person("editor"), f"{kept.suite}/case-versions/{number}"
    assert re.search(
        "changed since, by .*owner", editor.get(f"{kept.suite}/case-versions/{number - 1}?act=restore").text
    )
    assert "2 cases were changed since, and that work stays" in editor.get(f"{page}?act=undo").text
    assert editor.submit(f"{page}?act=undo", page).status_code == 303
    cases = kept.cases()
    assert cases.keys() == before.keys() - {"worse"} and cases["bad"].expected == "yes"
    assert cases["anna"].expected == "mended" and cases["anna"].vars["question"] != "Spoilt"


def test_an_undo_spares_a_later_note_in_another_column(stored):
    add_case(
        stored, Case("a", {"q": "?"}, column_notes={"Topic": "fees", "Source": "2019"}), by="setup", reason=""
    )
    for by, notes in (("anna", {"Topic": "cards"}), ("bruno", {"Source": "2024"})):
        with reading_cases(stored) as cases:
            version = cases.size().version
        change_case(
            stored,
            "a",
            lambda c, n=notes: replace(c, column_notes={**c.column_notes, **n}),
            seen=version,
            by=by,
            reason="",
        )
    undo_version(stored, 2, seen=3, by="anna", reason="")
    with reading_cases(stored) as cases:
        assert cases.find("a").case.column_notes == {"Topic": "fees", "Source": "2024"}
