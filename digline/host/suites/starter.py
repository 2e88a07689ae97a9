"""`digline init`: writing a first suite."""

from importlib.resources import files
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.store.base.files import writing


def write_starter(folder: Path) -> Path:
    path = folder / "suite.py"
    if present := [p.name for p in (path, folder / "suite.toml") if p.exists()]:
        raise Conflict(say("{path} exists already.", path=present[0]), say("Run it with: digline run"))
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write((files("digline.host.suites") / "starter_suite.py").read_bytes())
    return path
