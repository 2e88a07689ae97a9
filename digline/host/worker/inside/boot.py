"""Starts `serve` in whichever Python runs this file. It has the standard library alone."""

import json
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import Distribution, DistributionFinder, MetadataPathFinder
from types import ModuleType


class WorkersPackages(DistributionFinder):
    """Lends digline the packages that it needs, where the application's environment lacks them.

    The application gets none, so that one which it forgot to declare is missed here as it would be anywhere.
    """

    def __init__(self, digline: str, libraries: list[str]) -> None:
        self._libraries, self._borrowers = libraries, (digline, *libraries)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_")):
            frame = frame.f_back
        is_ours = path is None and frame.f_code.co_filename.startswith(self._borrowers)
        return PathFinder.find_spec(name, self._libraries) if is_ours else None

    def find_distributions(self, context: DistributionFinder.Context | None = None) -> Iterable[Distribution]:
        """For a package that asks for its own version."""
        if not (context and context.name):
            return ()
        return MetadataPathFinder.find_distributions(self.Context(name=context.name, path=self._libraries))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("A suite in Python needs Python 3.11 or later. Write it in TOML, with an HTTP target.")
    descriptor, first, libraries, plugins = json.loads(sys.argv.pop())
    sys.path[:] = [first, *sys.path[1:], *plugins]
    sys.meta_path.append(WorkersPackages(first, libraries))
    from digline.host.worker.inside.serve import serve

    serve(descriptor)
