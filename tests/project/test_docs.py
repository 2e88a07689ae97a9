"""The manual's examples run, and it leaves out no command, flag, check or field."""

import os
import re
import socket
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from digline import core, run
from digline.core.document.classification import CLASSIFICATION
from digline.host.suites.toml_suite import RULE_TYPES
from tests.support.builders import DIGLINE
from tests.support.manual import script_of
from tools.catalogues import ROOT
from tools.surface import commands

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize(
    "path", [p for p in PAGES if script_of(p.read_text("utf-8"))], ids=lambda path: path.name
)
@pytest.mark.slow
def test_the_examples_run(path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script_of(path.read_text("utf-8")).replace("8000", str(free.getsockname()[1]))
    env = os.environ | {"PATH": f"{Path(DIGLINE).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-euxc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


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
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_source_files_that_a_page_names_exist(path):
    named = re.findall(r"`((?:[a-z_]+/)+[a-z_]+\.py)`", path.read_text("utf-8"))
    folders = (ROOT, ROOT / "digline", ROOT / "tests")
    ours = [name for name in named if any((folder / name.partition("/")[0]).is_dir() for folder in folders)]
    assert [name for name in ours if not any((folder / name).exists() for folder in folders)] == []
