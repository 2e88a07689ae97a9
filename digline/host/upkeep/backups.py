"""Making a backup, and restoring one into a new folder."""

import importlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from digline.clock import timestamp
from digline.core.events import BackupMade, Restored
from digline.core.identity import slug
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Refusal
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.privacy.reapplying import Reapplied, reapply
from digline.host.upkeep.archive import BackupHeader, damaged, pack, unpack
from digline.inputs.text_files import read_text
from digline.store.base.files import STORE_FOLDER, make_folder, writing
from digline.store.base.layout import tenants_in
from digline.store.receipts.receipt import Receipt
from digline.store.snapshot import snapshot
from digline.store.upkeep import note_backup
from digline.version import VERSION

_AGE = b"age-encryption.org/"
_RESTORING = ".digline-restoring"


class Restoration(NamedTuple):
    made_at: str
    reapplied: list[Reapplied]


def back_up(actor: Actor, out: Path, recipients: Sequence[str]) -> Path:
    """Write a backup, encrypted if there are recipients. In a folder, the file is named after the time."""
    store, header, keys = (
        actor.store,
        BackupHeader(1, timestamp(), VERSION),
        list(map(_recipient, recipients)),
    )
    if not (tenants := tenants_in(store)):
        raise NotFound(say("The store is empty."), say("Name another with --store."))
    if out.is_dir():
        out /= f"digline-{slug(header.at)[:19]}.tar.gz{'.age' if keys else ''}"
    elif not out.parent.is_dir():
        raise Refusal(say("There is no folder {path}.", path=str(out.parent)))
    if STORE_FOLDER in out.resolve().parts:
        raise Refusal(say("{path} is inside a store.", path=str(out)), say("Write it somewhere else."))
    if os.path.lexists(out):
        raise Refusal(say("{path} exists already.", path=str(out)), say("Write it somewhere else."))
    for tenant in tenants:
        actor.record(tenant, BackupMade(encrypted=bool(keys)))
    with writing(out), tempfile.TemporaryDirectory(prefix=".digline-backup-", dir=out.parent) as folder:
        (partial := Path(folder, "partial")).touch(0o600)
        with partial.open("wb") as file, closing(snapshot(store)) as files:
            _write(pack(header, files), file, keys)
            file.flush()
            os.fsync(file.fileno())
        partial.rename(out)
    note_backup(store, header.at)
    return out


def restore(actor: Actor, path: Path, identity: Path | None, erasures: list[Receipt]) -> Restoration:
    """Restore a backup. The store appears last, so nobody uses it half restored, or with erased people."""
    folder, staged = actor.store, actor.store / _RESTORING
    if os.path.lexists(folder / STORE_FOLDER):
        raise Conflict(
            say("{path} has a store already.", path=str(folder)), say("Restore into a new folder.")
        )
    with ExitStack() as undo, ExitStack() as stack:
        with writing(folder):
            if not folder.exists():
                folder.mkdir(mode=0o700)
                undo.callback(shutil.rmtree, folder, ignore_errors=True)
            if staged.exists():  # after a kill
                shutil.rmtree(staged)
            staged.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, staged, ignore_errors=True)
        make_folder(staged / STORE_FOLDER)
        if os.name == "posix" and os.geteuid() == 0:  # the files then follow
            os.chown(staged / STORE_FOLDER, folder.stat().st_uid, folder.stat().st_gid)
        header = unpack(_decrypted(stack.enter_context(path.open("rb")), identity, staged, stack), staged)
        for tenant in tenants_in(staged):
            Actor(staged, actor.name).record(tenant, Restored(made_at=header.at))
        reapplied = list(reapply(staged, erasures))
        for account in (accounts := accounts_of(staged)).all():
            accounts.close_sessions(account.name)
        note_backup(staged, header.at)
        (staged / STORE_FOLDER).rename(folder / STORE_FOLDER)
        undo.pop_all()
    return Restoration(header.at, reapplied)


class _ChunkReader(io.RawIOBase):
    """Chunks as a file. pyrage turns any error into its own, so the first is kept here."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, memoryview(b"")
        self.error: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._left = self._left or memoryview(next(filter(None, self._chunks), b""))
        except BaseException as error:
            self.error = error
            return 0
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


class _Writer:
    """pyrage drops the error of its last write, so it is kept here."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """Whoever opened the file does."""


def _write(chunks: Iterator[bytes], file: IO[bytes], keys: list[Any]) -> None:
    if not keys:
        file.writelines(chunks)
        return
    age, reader, writer = _pyrage(), _ChunkReader(chunks), _Writer(file)
    try:
        age.encrypt_io(reader, writer, keys)
    except age.EncryptError as error:
        raise writer.error or OSError(str(error)) from None
    if fault := reader.error or writer.error:
        raise fault


def _decrypted(file: IO[bytes], identity: Path | None, staged: Path, stack: ExitStack) -> IO[bytes]:
    is_encrypted = file.read(len(_AGE)) == _AGE
    file.seek(0)
    if is_encrypted != bool(identity):
        if identity:  # anyone could have made it
            raise Refusal(
                say("This backup is not encrypted."), say("If that is right, leave --identity out.")
            )
        raise Refusal(
            say("This backup is encrypted."), say("Give the file of its private key with --identity.")
        )
    if identity is None:
        return file
    age, clear = _pyrage(), stack.enter_context(tempfile.TemporaryFile(dir=staged))  # noqa: SIM115
    try:
        age.decrypt_io(file, clear, _identities(identity))
    except (age.DecryptError, OSError) as error:
        if "matching keys" in str(error):
            raise Refusal(
                say("This is not the key that the backup was made for. Nothing was restored.")
            ) from None
        raise damaged(str(error)) from None
    clear.seek(0)
    return clear


def _recipient(key: str) -> Any:
    age = _pyrage()
    try:
        return age.x25519.Recipient.from_str(key.strip())
    except age.RecipientError:  # not quoted, since it may be the private key
        fix = say("Give the public key that age-keygen prints, which begins with age1.")
        raise Refusal(say("--recipient is not an age key."), fix) from None


def _identities(path: Path) -> list[Any]:
    age = _pyrage()
    with suppress(age.IdentityError):
        if keys := re.findall(r"AGE-SECRET-KEY-1\w+", read_text(path)):
            return list(map(age.x25519.Identity.from_str, keys))
    raise Refusal(
        say("{path} holds no private key of age.", path=path.name),
        say("Give the file that age-keygen wrote."),
    )


def _pyrage() -> Any:
    try:
        return importlib.import_module("pyrage")
    except ImportError:
        raise Refusal(
            say("An encrypted backup needs the extra backup."),
            say("In digline's folder: pip install '.[backup]'"),
        ) from None
