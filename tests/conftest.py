import gc
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from digline.cli.entry import invoke
from digline.host.suites.import_scope import ImportScope
from digline.store.base.layout import StoredSuite
from tests.support.builders import files_of_no_area
from tools.system_packages import bubblewrap

# `site` comes first, as others import it.
pytest_plugins = [
    f"tests.support.{name}"
    for name in (
        "site",
        "talk",
        "answering",
        "editable",
        "kept",
        "lived_in",
        "noisy",
        "parties",
        "pipeline",
        "providers",
        "result_files",
    )
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

for name in ("DIGLINE_STORE", "NO_COLOR"):
    os.environ.pop(name, None)


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder. It must exit with `expect`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, expect=0):
        code = invoke([str(argument) for argument in arguments])
        finished = Finished(code, *capsys.readouterr())
        assert finished.code == expect, finished
        return finished

    yield call
    ImportScope.fresh()


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("digline.run.patience.FIRST_PAUSE", 0)


@pytest.fixture
def stored(tmp_path):
    return StoredSuite(tmp_path, "acme", "support")


@pytest.fixture(scope="session")
def sandbox():
    return bubblewrap()


@pytest.fixture(autouse=True)
def no_file_outside_an_area(request):
    """Whatever any test makes digline store must belong to a declared area, or erasure would miss it."""
    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    yield
    if folder and not request.node.get_closest_marker("strays"):
        assert files_of_no_area(folder) == []


def pytest_collection_finish():
    """Or each collection walks every module and test."""
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(items):
    for item in items:
        # `provider` imports the vendors' SDKs, and the others run git a dozen times.
        if item.path.parent.name in ("browser", "stories") or {"provider", "parties", "pipeline"} & {
            *item.fixturenames
        }:
            item.add_marker("slow")
