"""Importing a suite's own modules from source, in a way that can be undone.

Python keeps what it has imported, so a second load in one process would run the code of the first. A scope
remembers the modules and folders that it added, and the next load starts by dropping exactly those.
"""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType


class _UncachedLoader(SourceFileLoader):
    """A loader that ignores cached bytecode, which goes by size and whole seconds and can miss an edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class ImportScope(MetaPathFinder):
    def __init__(self) -> None:
        self.unchecked: set[str] = set()
        self._folders: list[Path] = []
        self._searched: set[str] = set()
        self._modules: set[str] = set()
        self._files: dict[Path, ModuleType] = {}

    @classmethod
    def fresh(cls) -> "ImportScope":
        for earlier in [finder for finder in sys.meta_path if isinstance(finder, cls)]:
            earlier._undo()
        scope = cls()
        # After the finders of built-in and frozen modules, which a file never shadows.
        sys.meta_path.insert(sys.meta_path.index(PathFinder), scope)
        return scope

    def include(self, folder: Path) -> None:
        if folder in self._folders:
            return
        self._folders.append(folder)
        self._searched.add(str(folder))
        sys.path.insert(0, str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        self.unchecked |= _loaded_already(folder) - self._modules

    def run_file(self, path: Path) -> ModuleType:
        if path not in self._files:
            self.include(path.parent)
            name = f"_digline_suite_{path.stem}_{len(self._files)}"
            loader = _UncachedLoader(name, str(path))
            spec = spec_from_file_location(name, path, loader=loader)
            assert spec is not None
            self._modules.add(name)
            self._files[path] = sys.modules[name] = module_from_spec(spec)
            loader.exec_module(self._files[path])
        return self._files[path]

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parent = fullname.rpartition(".")[0]
        if parent and parent not in self._modules:
            return None
        if (spec := PathFinder.find_spec(fullname, path, target)) is None:
            return None
        places = list(spec.submodule_search_locations or [spec.origin or ""])
        # Direct children only: a virtual environment inside the folder is not the suite's own code.
        if not parent and not any(Path(place).parent in self._folders for place in places):
            return None
        self._modules.add(fullname)
        self._searched.update(spec.submodule_search_locations or ())
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _UncachedLoader(fullname, spec.loader.path)
        return spec

    def _undo(self) -> None:
        sys.meta_path.remove(self)
        for name in self._modules:
            sys.modules.pop(name, None)
        for place in self._searched:
            sys.path_importer_cache.pop(place, None)
        for folder in map(str, self._folders):
            if folder in sys.path:
                sys.path.remove(folder)


def _loaded_already(folder: Path) -> set[str]:
    """Names that would resolve in the folder, but that someone else imported first."""

    def resolves_here(name: str) -> bool:
        package = folder / name
        if (folder / f"{name}.py").is_file() or (package / "__init__.py").is_file():
            return True
        return package.is_dir() and str(package) in list(getattr(sys.modules.get(name), "__path__", ()))

    present = {entry.stem for entry in folder.iterdir()} - {"__main__", *sys.builtin_module_names}
    tops = set(filter(resolves_here, present & sys.modules.keys()))
    return {name for name in list(sys.modules) if name.partition(".")[0] in tops}
