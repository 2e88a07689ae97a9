"""The worker's folders, in which other programs make the files."""

from collections.abc import Collection, Iterator
from pathlib import Path

from digline.store.base.files import make_folder, make_private, writing
from digline.store.base.layout import Area, PersonalArea, PlainArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData


class _Folders(Area):
    """Each key is a folder, and all that is below it is the area's."""

    def owns(self, path: str) -> bool:
        return super().owns("/".join(path.split("/")[:4]))

    def make(self, suite: StoredSuite, key: str) -> Path:
        make_private(self.top(suite))
        make_folder(folder := self.file(suite, key))
        return folder

    def empty(self, suite: StoredSuite, but: Collection[str] = ()) -> None:
        for key in self.keys(suite):
            if key not in but:
                self.remove(suite, key)

    def remove(self, suite: StoredSuite, key: str) -> None:
        with writing(folder := self.file(suite, key)):
            remove_tree(folder)


class _Mirrors(_Folders, PlainArea):
    """Copies of the house's repository, which git can make again."""


class _Scratch(_Folders, PersonalArea):
    """A request uses its folder inside `writing_run`, so what an erasure or a pruning finds is left over."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return iter(())

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        self.empty(suite)

    def prune(self, suite: StoredSuite, before: str) -> None:
        self.empty(suite)

    def contents(self, suite: StoredSuite) -> Iterator[Path]:
        return iter(())


class _Setups(_Folders, PlainArea):
    """What set-ups left, which can be made again. A set-up has seen no case."""

    def prune(self, suite: StoredSuite, before: str) -> None:
        self.empty(suite)


SETUPS = _Setups("{tenant}/setups/{suite}/{name}", version=None)
MIRRORS = _Mirrors("{tenant}/repositories/{suite}/{name}", version=None)
SCRATCH = _Scratch("{tenant}/scratch/{suite}/{name}", version=None)


def remove_tree(path: Path) -> None:
    """Some programs, such as Go's, leave folders that nobody may write to."""
    if path.is_dir() and not path.is_symlink():
        path.chmod(0o700)
        for inner in path.iterdir():
            remove_tree(inner)
        path.rmdir()
    else:
        path.unlink(missing_ok=True)
