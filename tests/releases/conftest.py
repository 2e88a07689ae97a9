"""These tests use commands, pages and the public API alone, so that they outlive any layout of the store."""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.releases.reading import ARCHIVES, show_tokens
from tests.support.site import Server


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def archive(request):
    return request.param


@pytest.fixture
def said(archive, cli, tmp_path, monkeypatch):
    """Unpacks a store, and works in it. Returns what its release said of it."""
    with tarfile.open(archive) as packed:
        for member in packed:
            if member.isfile():
                (path := tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(packed.extractfile(member).read())
    monkeypatch.chdir(tmp_path / "store")
    monkeypatch.setenv("LOGNAME", "operator")
    return json.loads((tmp_path / "said.json").read_text())


@pytest.fixture
def server(said, cli):
    show_tokens(cli, Path.cwd())
    with ExitStack() as stack:
        yield Server(Path.cwd(), stack)
