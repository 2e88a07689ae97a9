"""The manual's examples run, and it leaves out no command, flag, check or field."""

import re
from collections import defaultdict

import pytest

from digline import core, run
from digline.core.document.classification import CLASSIFICATION
from digline.host.suites.toml_suite import RULE_TYPES
from tests.support.builders import DIGLINE
from tests.support.manual import follow, script_of
from tools.catalogues import ROOT
from tools.surface import commands

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / "reference" / name).read_text("utf-8")


def with_examples():
    """`make installs` follows the tutorial too."""
    for path in (each for each in PAGES if script_of(each.read_text("utf-8"))):
        yield pytest.param(path, id=path.name, marks=[pytest.mark.long] * (path.name == "tutorial.md"))


@pytest.mark.parametrize("path", [*with_examples()])
@pytest.mark.slow
def test_the_examples_run(path, tmp_path):
    follow(path, DIGLINE, tmp_path)


def test_every_command_and_flag_is_documented_and_no_other():
    """A command's section is headed by its name, in commands.md or on the page of its topic."""
    manual = "\n".join(path.read_text("utf-8") for path in PAGES)
    sections = defaultdict(str)
    for heading, text in re.findall(r"^#+ `?([^`\n]+)`?\n(.*?)(?=^#+ |\Z)", manual, re.S | re.M):
        sections[heading] += text
    real = set()
    for name, command in commands():
        flags = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}
        documented = set(re.findall(r"--[a-z-]+", sections[name] + sections["Shared flags"]))
        assert flags <= documented, name
        real |= flags
    assert set(re.findall(r"`(--[a-z-]+)", page("commands.md"))) <= real | {"--help", "--version"}


def test_every_check_and_stored_field_is_documented():
    fields = {field for crossings in CLASSIFICATION.values() for field in crossings}
    assert [name for name in RULE_TYPES if f"`{name}`" not in page("checks.md")] == []
    assert [name for name in fields if f"`{name}`" not in page("formats.md")] == []


def test_every_public_name_is_documented():
    manual = "".join(path.read_text("utf-8") for path in PAGES)
    assert [name for name in (*core.__all__, *run.__all__) if not re.search(rf"`{name}\b", manual)] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    def leads_somewhere(file, anchor):
        if not (target := path.parent / file if file else path).exists():
            return False
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
        return not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_manuals_first_page_leads_to_every_other():
    index, pages = (ROOT / "docs/README.md").read_text("utf-8"), (ROOT / "docs").rglob("*.md")
    assert [page.name for page in pages if f"({page.relative_to(ROOT / 'docs')})" not in index] == [
        "README.md"
    ]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_source_files_that_a_page_names_exist(path):
    named = re.findall(r"`((?:[a-z_]+/)+[a-z_]+\.py)`", path.read_text("utf-8"))
    folders = (ROOT, ROOT / "digline", ROOT / "tests")
    ours = [name for name in named if any((folder / name.partition("/")[0]).is_dir() for folder in folders)]
    assert [name for name in ours if not any((folder / name).exists() for folder in folders)] == []
