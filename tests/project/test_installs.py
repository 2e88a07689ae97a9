"""The package as a user gets it: built or cloned, and installed far from this checkout."""

import re
import subprocess
import sys

import pytest

from tests.support.builders import passwords_in, serving
from tests.support.manual import follow
from tests.support.site import Person
from tools.catalogues import ROOT

pytestmark = pytest.mark.installs


def wheel(folder):
    # By way of the source distribution, which is thereby checked too.
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """One environment with no extras. The first test installs the dependencies, for both."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.long)])
def test_the_demo_and_the_tutorial_work_once_installed(source, scripts, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", scripts / "python"]
    subprocess.run([*pip, "uninstall", "--yes", "digline-dashboard"], check=True, cwd=tmp_path)
    install = ["install", "--no-compile", "--constraint", ROOT / "constraints.txt", source(tmp_path)]
    subprocess.run([*pip, *install], check=True, cwd=tmp_path)

    with (
        serving(scripts / "digline", "demo", "--port", 0, cwd=tmp_path) as (url, printed),
        Person(base_url=url, follow_redirects=True) as client,
    ):
        csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
        form = {"csrf": csrf, "username": "reader", "password": passwords_in(printed)["reader"]}
        assert "casi su 20 sono peggiorati." in client.post("/login", data=form).text
        request = re.search("DIGLINE_TOKEN=.*", printed)[0]
        assert subprocess.run(request, shell=True, cwd=tmp_path).returncode == 1
        for asset in ("digline.css", "vendor/htmx.min.js", "vendor/htmx.LICENSE"):
            assert client.get(f"/static/{asset}").status_code == 200
    subprocess.run([scripts / "digline", "init"], check=True, cwd=tmp_path)
    (tmp_path / "tutorial").mkdir()
    follow(ROOT / "docs/tutorial.md", scripts / "digline", tmp_path / "tutorial")
