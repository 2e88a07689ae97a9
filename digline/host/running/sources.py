"""The application's own modules, by their content, so that an edit between two sittings is noticed."""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

_INSTALLED = {"site-packages", "dist-packages"}


class SourceWatch:
    """Follows what is imported from the root and from the suite's folder, also in the middle of a run."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._inside = tuple(f"{place}{os.sep}" for place in (root, folder))
        self._seen: set[str] = set()
        self._modules = 0

    def newly_imported(self) -> dict[str, str]:
        """Digests, by path from the root."""
        if len(sys.modules) == self._modules:
            return {}
        modules = list(sys.modules.values())
        self._modules = len(modules)
        files = {_file_of(module) for module in modules if issubclass(type(module), ModuleType)} - self._seen
        new = {file for file in files if isinstance(file, str) and file.startswith(self._inside)}
        self._seen |= new
        own = [Path(file) for file in new if _INSTALLED.isdisjoint(Path(file).parts)]
        return {self._name(path): _digest(path) for path in own}

    def _name(self, path: Path) -> str:
        return (path.relative_to(self._root) if path.is_relative_to(self._root) else path).as_posix()


def changed_sources(recorded: Mapping[str, str], root: Path) -> list[str]:
    return sorted(path for path, then in recorded.items() if _digest(root / path) != then)


def _file_of(module: ModuleType) -> object:
    """Not by `getattr`, which would make a lazy module load."""
    return object.__getattribute__(module, "__dict__").get("__file__")


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError:
        return ""
