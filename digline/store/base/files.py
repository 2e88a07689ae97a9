"""Writes that are private, atomic and synced, and locks that hold across processes."""

import errno
import mmap
import os
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from digline.core.document.json_text import without_bom
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal, Unreadable

T = TypeVar("T")

STORE_FOLDER = ".digline"
UNFINISHED = ".writing-"
LOCK_SECONDS = 60


class Unwritable(Refusal):
    """The store could not be written to."""


class NoRoom(Unwritable):
    """Its disk is full."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the disk's complaint into a refusal."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise unwritable(path, error.strerror or str(error), full=full) from None


@contextmanager
def unless_unwritten() -> Iterator[None]:
    """Suppress any refusal but that of a write, which must never pass for done."""
    try:
        yield
    except Unwritable:
        raise
    except Refusal:
        return


def unwritable(path: Path, cause: str, *, full: bool) -> Refusal:
    return (NoRoom if full else Unwritable)(
        say("{path} cannot be written.", path=str(path)),
        say("Check the free space and the permissions of the store."),
        cause=cause,
    )


def store_root(named: Path) -> Path:
    """The folder that holds `.digline/`, whichever of the two was named."""
    return found.parent if (found := named.resolve()).name == STORE_FOLDER else found


def make_folder(folder: Path) -> None:
    """Open to the owner alone, or also to the group if `.digline` is."""
    if folder.is_dir():
        return
    require_reachable(folder)
    with writing(folder):
        if folder.name == STORE_FOLDER:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            make_folder(folder.parent)
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700 | _group_access(folder))
            _hand_over(folder)
        _sync(folder.parent)


def make_private(folder: Path) -> Path:
    """Each private folder ignores itself, so that no outer ignore file has to be right."""
    if not (folder / ".gitignore").exists():
        write_file(folder / ".gitignore", b"*\n")
    return folder


def file_mode(path: Path) -> int:
    return 0o600 | (_group_access(path) & 0o060)


def write_file(
    path: Path, data: bytes | Iterable[bytes], *, when_safe: Callable[[], None] | None = None
) -> None:
    """`when_safe` is called once the disk has all of it, and before anyone can read it."""
    with replacing(path) as temporary, temporary.open("r+b") as file:
        file.writelines([data] if isinstance(data, bytes) else data)
        if when_safe:
            file.flush()
            os.fsync(file.fileno())
            when_safe()


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """An empty file that takes the place of `path` once the block has filled it.

    A reader, or the next command after a crash, finds the old content or the new.
    """
    make_folder(path.parent)
    with writing(path):
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=_unfinished(path.name))
        temporary = Path(name)
        try:
            with os.fdopen(descriptor, "wb"):
                yield temporary
                if sync:
                    os.fsync(descriptor)
            temporary.chmod(file_mode(path))
            _hand_over(temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        if sync:
            _sync(path.parent)


def create_file(path: Path) -> Path:
    """Make sure that a file exists, with the store's permissions, for another writer to open."""
    make_folder(path.parent)
    if not path.exists():
        with writing(path):
            path.touch(0o600)
            path.chmod(file_mode(path))
            _hand_over(path)
    return path


def append_to(path: Path, data: bytes) -> None:
    with writing(path):  # by descriptor: a file object takes more system calls
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)


def remove_file(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)


def remove_leftovers(folder: Path, *, of: str | None = None) -> None:
    """What killed writers left. In a folder that suites share, `of` names the one file whose to remove."""
    for path in folder.glob(f"{UNFINISHED}*"):
        if of is None or path.name.startswith(_unfinished(of)) or "~" not in path.name:
            remove_file(path)


def _unfinished(name: str) -> str:
    return f"{UNFINISHED}{zlib.crc32(os.fsencode(name)):x}~"


class FileState(NamedTuple):
    """It differs after any change to the file."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


def state_of(path: str | Path) -> FileState | None:
    try:
        found = os.stat(path)  # noqa: PTH116 - thousands are asked, so no Path is built
    except OSError:
        return None
    return FileState(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def size_of(path: Path) -> int:
    return state.size if (state := state_of(path)) else 0


def read_file(path: Path) -> bytes | None:
    """None only when there is no such file. One that cannot be read is never taken for absent."""
    return _unless_absent(path, Path.read_bytes)


def map_file(path: Path) -> memoryview | None:
    """The same without a copy, for a large file that is never changed in place."""
    return _unless_absent(path, _mapped)


def _unless_absent(path: Path, read: Callable[[Path], T]) -> T | None:
    try:
        return read(path)
    except OSError as error:
        if isinstance(error, FileNotFoundError):
            require_reachable(path)
            return None
        raise unreadable(path, error.strerror or "") from None


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        is_empty = not os.fstat(file.fileno()).st_size  # which cannot be mapped
        return memoryview(b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def read_record(path: Path, shape: type[T]) -> T | None:
    if (data := read_file(path)) is None:
        return None
    try:
        return msgspec.json.decode(without_bom(data), type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise unreadable(path, str(error)) from None


def names_in(folder: Path, suffix: str = "") -> list[str]:
    """Sorted, without the suffix and without hidden files."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 - no Path is built for each of thousands of runs
    except (FileNotFoundError, NotADirectoryError):
        require_reachable(folder)
        return []
    except OSError as error:
        raise unreadable(folder, error.strerror or "") from None
    return sorted(n.removesuffix(suffix) for n in names if n.endswith(suffix) and not n.startswith("."))


def require_reachable(path: Path) -> None:
    """A link to a disk that is not mounted is never taken for an empty folder."""
    place = os.fspath(path)
    while STORE_FOLDER in place and not os.path.lexists(place):
        place = os.path.dirname(place)  # noqa: PTH120 - asked of every absent file, so no Path is built
    if STORE_FOLDER in place and not os.path.exists(place) and STORE_FOLDER in Path(place).parts:  # noqa: PTH110
        raise unreadable(Path(place), "it is a link to something that is not there")


def unreadable(path: Path, cause: str) -> Unreadable:
    return Unreadable(
        say("{path} is damaged, or cannot be read.", path=path.relative_to(_store_folder(path)).as_posix()),
        say("Restore it from a backup, or check its permissions."),
        cause=cause,
    )


@contextmanager
def locked(path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    from filelock import FileLock, Timeout

    make_private(path.parent)
    lock = FileLock(path, timeout=seconds, mode=file_mode(path))
    with writing(path):
        try:
            lock.acquire()
            _hand_over(path)
        except Timeout:
            raise Conflict(
                say("Another process is working on this suite."), say("Try again when it has finished.")
            ) from None
    try:
        yield
    finally:
        lock.release()


def is_anothers_store(root: Path) -> bool:
    """Whether root is at work in a store that belongs to someone else."""
    folder = root / STORE_FOLDER
    return os.name == "posix" and os.geteuid() == 0 and folder.exists() and folder.stat().st_uid != 0


def _hand_over(path: Path) -> None:
    """What root makes goes to the store's owner, whose server could not open it otherwise."""
    if os.name == "posix" and os.geteuid() == 0 and (owner := _store_folder(path).stat()).st_uid:
        with suppress(FileNotFoundError, PermissionError):  # it has just gone, or the mount forbids it
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _group_access(path: Path) -> int:
    return _store_folder(path).stat().st_mode & (stat.S_IRWXG | stat.S_ISGID)


def _store_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.name == STORE_FOLDER)


def _sync(folder: Path) -> None:
    if os.name == "posix":  # elsewhere a folder cannot be opened
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
