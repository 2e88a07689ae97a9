"""The place of a suite in a store, and what an area of the store has to declare."""

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar, TypeVar

from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.validation import is_segment, require_segment
from digline.store.base.files import (
    STORE_FOLDER,
    UNFINISHED,
    make_private,
    names_in,
    read_record,
    remove_file,
    remove_leftovers,
    write_file,
)
from digline.store.base.personal_data import Erasure, Name, PersonalData
from digline.store.base.watching import watched

T = TypeVar("T")

_NOT_IN_A_NAME = re.compile(r"[\0/\\:]" if os.name == "nt" else r"[\0/]")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# What any of an area's folders may have beside its own files.
_HOUSEKEEPING = rf"(\.gitignore|\.gitattributes|{re.escape(UNFINISHED)}[^/]*)"


@dataclass(frozen=True, slots=True)
class StoredSuite:
    """The place of one suite in a store. `root` is the folder that holds `.digline/`."""

    root: Path
    tenant: str
    name: str

    def __post_init__(self) -> None:
        require_segment("tenant", self.tenant)
        require_segment("name", self.name)


@dataclass(frozen=True)
class Area:
    """One kind of file in the store. Declare it as a `PersonalArea`, a `PlainArea` or a `CacheArea`.

    `path` is below `.digline/`. Besides `{tenant}` and `{suite}`, its last part may have `{run}`, for a
    file that goes when that run does, or `{name}`, for any other key. `also` lists other paths that are
    the area's. Unless it is `committed`, its folder keeps itself out of git. Unless it is `watched`, no cache
    notices a change to it.
    """

    personal: ClassVar[bool]  # whether it can hold anything of the people whom the cases are about

    path: str
    _: KW_ONLY
    version: int | None  # of its files' format, or None if they are empty or another program's
    committed: bool = False
    also: tuple[str, ...] = ()
    watched: bool = True

    def at(self, root: Path, tenant: str = "", suite: str = "", key: str = "") -> Path:
        return self._named(root, self.path, tenant, suite, key)

    def file(self, suite: StoredSuite, key: str = "") -> Path:
        if self.keyed and (not key or key.startswith(".") or _NOT_IN_A_NAME.search(key)):
            raise no_such_run(key)
        return self.at(suite.root, suite.tenant, suite.name, key)

    def folder(self, suite: StoredSuite) -> Path:
        """Where the suite's files are. Unless the area is `keyed`, other suites' are there too."""
        return self._named(suite.root, self.path.rpartition("/")[0], suite.tenant, suite.name)

    def top(self, suite: StoredSuite) -> Path:
        """The area's own folder, which all the tenant's suites share."""
        return self._named(suite.root, self._top, suite.tenant)

    def keys(self, suite: StoredSuite) -> list[str]:
        """Sorted, and going by the names of the files alone."""
        return names_in(self.folder(suite), Path(self.path).suffix)

    def files(self, suite: StoredSuite, leaving_out: Collection[str] = ()) -> list[Path]:
        """The suite's files, or the place of its only one."""
        if not self.keyed:
            return [self.file(suite)]
        return [self.file(suite, key) for key in self.keys(suite) if key not in leaving_out]

    def suite_names(self, root: Path, tenant: str) -> list[str]:
        """The suites that have something here."""
        top = self._named(root, self._top, require_segment("tenant", tenant))
        if self.keyed:
            return [name for name in names_in(top) if is_segment(name) and (top / name).is_dir()]
        return list(filter(is_segment, names_in(top, Path(self.path).suffix)))

    def read(self, suite: StoredSuite, shape: type[T], key: str = "") -> T | None:
        return read_record(self.file(suite, key), shape)

    def write(self, suite: StoredSuite, data: bytes | Iterable[bytes], key: str = "") -> None:
        if not self.committed:
            make_private(self.top(suite))
        write_file(self.file(suite, key), data)

    def remove_run(self, suite: StoredSuite, key: str) -> None:
        """When a run is deleted or pruned."""
        if "{run}" in self.path:
            remove_file(self.file(suite, key))

    def owns(self, path: str) -> bool:
        """`path` is below `.digline/`, with forward slashes."""
        return self._pattern.fullmatch(path) is not None

    def _named(self, root: Path, path: str, tenant: str, suite: str = "", key: str = "") -> Path:
        place = _place(root, path, tenant, suite, key)
        return watched(place) if self.watched else place

    @cached_property
    def keyed(self) -> bool:
        """Whether each suite has a folder of files here."""
        return "{run}" in self.path or "{name}" in self.path

    def prune(self, suite: StoredSuite, before: str) -> None:
        """Let go of what is older than this time, and belongs to no run."""

    @cached_property
    def _top(self) -> str:
        return self.path.partition("/{suite}")[0] if "{suite}" in self.path else self.path.rpartition("/")[0]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def shape(path: str) -> str:
            return r"[^./][^/]*".join(map(re.escape, _PLACEHOLDER.split(path)[::2]))

        paths = (self.path, *self.also)
        files = [shape(path) + ("(-journal)?" if path.endswith(".sqlite") else "") for path in paths]
        folders = {self._top, *(path.rpartition("/")[0] for path in paths)}
        return re.compile("|".join([*files, *(f"{shape(folder)}/{_HOUSEKEEPING}" for folder in folders)]))


class PlainArea(Area):
    """It holds nothing of any case: no id, no text and nothing that a person typed about one."""

    personal = False


class CacheArea(Area):
    """It can be made again, so it is left out of backups, and emptied whenever anything is removed."""

    personal = True

    def drop(self, suite: StoredSuite) -> None:
        for path in self.folder(suite).rglob("*") if self.keyed else self.files(suite):
            if not path.is_dir() and os.path.lexists(path):
                remove_file(path)


class PersonalArea(Area, ABC):
    """It can hold personal data, so it cannot be declared without a way to find that and to erase it."""

    personal = True

    @abstractmethod
    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        """All that could be about a person. A file that cannot be read is refused, never skipped."""

    @abstractmethod
    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """After a kill this is called again, so doing it twice must do no harm."""

    def names(self, suite: StoredSuite, leaving_out: Collection[str]) -> set[Name]:
        """The rows of the name table that it still needs, once the runs in `leaving_out` have gone."""
        return set()

    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        """When a run is kept and its answers are pruned."""

    def prune_versions(self, suite: StoredSuite, before: str, *, dry_run: bool) -> int:
        """Let go of the versions of the cases that had been replaced by this time. Returns how many."""
        return 0

    def sweep(self, suite: StoredSuite) -> None:
        """Remove what killed writers left."""
        remove_leftovers(self.folder(suite), of=None if self.keyed else self.file(suite).name)

    def contents(self, suite: StoredSuite) -> Iterator[Path]:
        """Every file in the suite's own place, whoever put it there."""
        if "{suite}" in self.path:
            pattern = "**/*" if self.keyed else f"{glob.escape(self.file(suite).name)}*"
            yield from (path for path in self.folder(suite).glob(pattern) if path.is_file())


@lru_cache(4096)  # a page asks for hundreds, and building one takes longer than looking at its file
def _place(root: Path, path: str, tenant: str, suite: str = "", key: str = "") -> Path:
    return root / STORE_FOLDER / path.format(tenant=tenant, suite=suite, run=key, name=key)


def no_such_run(key: str) -> NotFound:
    return NotFound(say("There is no run {key}.", key=key), say("See the stored runs with: digline list"))


def tenants_in(root: Path) -> list[str]:
    return [name for name in names_in(watched(root / STORE_FOLDER)) if is_segment(name)]
