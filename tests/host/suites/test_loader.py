"""Loading a suite again in one long-lived process."""

import importlib
import os
import py_compile
import sys

import pytest

from digline.core import Refusal, run_from_json, run_to_json
from digline.host import load_suite
from digline.host.suites.import_scope import ImportScope
from digline.host.suites.python_source import split_spec
from digline.report.wording.verdict_wording import remarks
from digline.run import Case
from tests.support.builders import head, run_of, verdict

SUITE = """
from digline.core import Contains
from digline.run import Case, Response, Suite
{imports}
suite = Suite("acme", "test", "support", [Contains("answer")], [Case("a")])
def target(case):
    {later}
    return Response(brief.ANSWER)
"""


@pytest.fixture(autouse=True)
def unload():
    yield
    ImportScope.fresh()


def project_in(folder, imports="import brief", later="", **modules):
    for name, text in {"suite": SUITE.format(imports=imports, later=later), **modules}.items():
        path = folder / f"{name.replace('__', '/', 1)}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(folder / "suite.py")


def answer_of(spec):
    return load_suite(spec)[1].target(Case("a")).output


@pytest.mark.parametrize(
    ("imports", "later", "module"),
    [
        ("import brief", "", "brief"),
        ("", "import brief", "brief"),
        ("from app import brief", "", "app__brief"),
    ],
    ids=["module", "imported-late", "package"],
)
def test_an_application_edited_between_two_loads_is_measured_afresh(tmp_path, imports, later, module):
    spec = project_in(tmp_path, imports, later, **{module: "ANSWER = 'v1'"})
    path = next(tmp_path.rglob("brief.py"))
    before = path.stat()
    py_compile.compile(str(path))
    assert answer_of(spec) == "v1"
    path.write_text("ANSWER = 'v2'")  # the same size and time, which cached bytecode cannot tell apart
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answer_of(spec) == "v2"


def test_two_suites_each_get_their_own_module_of_one_name(tmp_path):
    one, two = (project_in(tmp_path / name, brief=f"ANSWER = '{name}'") for name in ("one", "two"))
    assert [answer_of(spec) for spec in (one, two, one)] == ["one", "two", "one"]


def test_an_earlier_suites_folder_does_not_answer_a_later_import(tmp_path):
    first = project_in(tmp_path / "first", brief="ANSWER = 'first'", helper="")
    assert answer_of(first) == "first"
    with pytest.raises(Refusal, match="No module named 'helper'"):
        load_suite(project_in(tmp_path / "second", "import helper"))


def test_a_load_takes_out_all_that_the_last_put_in_and_nothing_else(tmp_path, monkeypatch):
    library = tmp_path / "project" / ".venv"
    spec = project_in(tmp_path / "project", "import brief, installed", brief="")
    library.mkdir()
    (library / "installed.py").touch()
    monkeypatch.syspath_prepend(library)
    ImportScope.fresh()
    path, finders, modules = list(sys.path), len(sys.meta_path), set(sys.modules)
    load_suite(spec)
    ImportScope.fresh()
    assert (sys.path, len(sys.meta_path)) == (path, finders)
    assert str(tmp_path / "project") not in sys.path_importer_cache
    assert set(sys.modules) - modules == {"installed"}
    del sys.modules["installed"]


def test_a_module_that_someone_else_loaded_is_named_and_left_alone(tmp_path, monkeypatch):
    spec = project_in(tmp_path, brief="ANSWER = 'v1'")
    fresh, repeated = (load_suite(spec) for _ in range(2))
    assert fresh[1].modules_unchecked == repeated[1].modules_unchecked == ()
    ImportScope.fresh()
    monkeypatch.syspath_prepend(tmp_path)
    theirs = importlib.import_module("brief")
    suite, loaded = load_suite(spec)
    ImportScope.fresh()
    assert sys.modules.pop("brief") is theirs
    assert loaded.modules_unchecked == ("brief",)
    assert suite.config_hash() == fresh[0].config_hash()


@pytest.mark.parametrize(
    ("recorded", "count", "said"),
    [((), 0, ""), (("a", "b"), 2, "2 modules were"), (None, None, "is not recorded")],
)
def test_unchecked_modules_reach_the_document_and_the_headline_and_move_no_number(recorded, count, said):
    run = run_from_json(run_to_json(run_of(verdict(), modules_unchecked=recorded), redacted=True))
    found = head(run, run_of(verdict(), modules_unchecked=("of_the_baseline",)))
    assert (run.modules_unchecked, found.run.modules_unchecked, found.exit_code) == (recorded, count, 0)
    assert [said in str(remark) for remark in remarks(found)] == [True] * bool(said)


def test_a_dotted_name_is_imported_as_usual_and_vouches_for_nothing(tmp_path, monkeypatch):
    (tmp_path / "dotted_suite.py").write_text(
        SUITE.format(imports="", later="").replace("suite =", "other =")
    )
    monkeypatch.syspath_prepend(tmp_path)
    suite, loaded = load_suite("dotted_suite:other")
    del sys.modules["dotted_suite"]
    assert (suite.name, loaded.modules_unchecked) == ("support", None)


@pytest.mark.parametrize(
    ("spec", "parts"),
    [
        (r"C:\my app\bot.py:answer", (r"C:\my app\bot.py", "answer")),
        (r"C:\my app\bot.py", (r"C:\my app\bot.py", None)),
        ("app.suites:main", ("app.suites", "main")),
    ],
)
def test_a_spec_splits_at_its_last_colon(spec, parts):
    assert split_spec(spec) == parts
