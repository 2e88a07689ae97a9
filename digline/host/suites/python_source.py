"""Taking a value out of a Python file or module, named as `PATH[:attr]` or `module[:attr]`."""

import importlib
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal, describe
from digline.host.suites.import_scope import ImportScope
from digline.inputs.declarations import placed


def split_spec(spec: str) -> tuple[str, str | None]:
    """Split at the last colon, and only before an identifier, which spares `C:\\app\\suite.py`."""
    source, colon, attribute = spec.rpartition(":")
    return (source, attribute) if colon and source and attribute.isidentifier() else (spec, None)


def is_path(source: str) -> bool:
    return source.lower().endswith((".py", ".toml")) or not all(map(str.isidentifier, source.split(".")))


def require_file(source: str) -> Path:
    if not (path := Path(source).resolve()).is_file():
        raise NotFound(
            say("There is no file {path}.", path=source),
            say("Check the path, or write a first suite with: digline init"),
        )
    return path


def import_source(source: str, scope: ImportScope) -> ModuleType:
    path = require_file(source) if is_path(source) else None
    try:
        with redirect_stdout(sys.stderr):  # standard output is for digline's answer alone
            return scope.run_file(path) if path else importlib.import_module(source)
    except (Exception, SystemExit) as error:  # an exit(0) in a suite must not end as a pass
        place = _error_location(error, path) or source
        if isinstance(error, Refusal):
            raise placed(error, place) from error
        raise Refusal(
            say("{source} could not be loaded.", source=source),
            say("Fix the error, and run the command again."),
            cause=f"{place}: {describe(error)}",
        ) from error


def _error_location(error: BaseException, path: Path | None) -> str | None:
    """The deepest line in the suite's own folder."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((error.filename, error.lineno))
    own = [f"{Path(file).name}:{line}" for file, line in lines if path and Path(file).parent == path.parent]
    return own[-1] if own else None
