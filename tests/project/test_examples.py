"""Each example that needs no model does what its README says."""

import json
import os
import shutil
import socket
import subprocess
import tomllib
from pathlib import Path

import pytest
from jsonschema import validate

from digline.host.suites.schemas import suite_schema
from tests.support.builders import DIGLINE
from tests.support.manual import script_of
from tools.catalogues import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("name", "worse"), [("function", "stolen-card"), ("http-service", "transfer-fee"), ("agent", "old-order")]
)
@pytest.mark.long
def test_it_passes_and_then_its_change_is_caught(cli, tmp_path, name, worse):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shutil.copytree(EXAMPLES / name, tmp_path, ignore=shutil.ignore_patterns(".*", "__*"), dirs_exist_ok=True)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"8000", port.encode()))
    env = os.environ | {"PATH": f"{Path(DIGLINE).parent}{os.pathsep}{os.environ['PATH']}"}
    script = script_of((tmp_path / "README.md").read_text("utf-8"))
    done = subprocess.run(["bash", "-euxc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "0 failing, 0 not judged" in done.stderr, done.stderr[-2000:]
    deltas = json.loads(cli("compare", "--json", "full", expect=1).out)["deltas"]
    assert [d["case_id"] for d in deltas if d["outcome"] == "regressed" and d["scope"] == "case"] == [worse]


def test_every_example_is_listed_and_its_suite_fits_the_schema():
    index = (EXAMPLES / "README.md").read_text("utf-8")
    assert [path for path in EXAMPLES.glob("*/README.md") if f"({path.parent.name}/" not in index] == []
    for path in EXAMPLES.glob("*/suite.toml"):
        validate(tomllib.loads(path.read_text("utf-8")), suite_schema())
