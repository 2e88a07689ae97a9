"""A backup's format: a gzipped tar of the store, between a header and a list of digests."""

import gzip
import hashlib
import os
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, Literal

import msgspec

from digline.clock import parse_moment
from digline.core.ceilings import MEGABYTE
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.store.areas import area_of
from digline.store.base.files import STORE_FOLDER, create_file, writing
from digline.store.snapshot import Taken, is_backed_up

_HEADER, _DIGESTS = "backup.json", "SHA256SUMS"
_CHUNK = MEGABYTE
_LONGEST_LIST = 256 * MEGABYTE


class BackupHeader(Record, frozen=True):
    backup_version: Literal[1]
    at: str
    digline_version: str


def pack(header: BackupHeader, files: Iterable[Taken]) -> Iterator[bytes]:
    compressor = zlib.compressobj(level=3, wbits=31)
    for chunk in _tar(header, files):
        yield compressor.compress(chunk)
    yield compressor.flush()


def unpack(archive: IO[bytes], root: Path) -> BackupHeader:
    """Extract and verify a backup. Only files of an area are written, so no name can lead out of `root`."""
    lines, own = list[bytes](), dict[str, bytes]()
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                if not (member.isreg() and (file := tar.extractfile(member))):
                    raise _unexpected_file(member.name)
                if member.name in (_HEADER, _DIGESTS):
                    own[member.name] = file.read(_LONGEST_LIST)
                    header = _header(own.get(_HEADER, b""))
                else:
                    lines.append(_line(member.name, _write(file, root, member.name)))
            while stream.read(_CHUNK):  # gzip's own checksum is at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise damaged(str(error)) from None
    if own.get(_DIGESTS) != b"".join(
        [_line(_HEADER, hashlib.sha256(own.get(_HEADER, b"")).hexdigest()), *lines]
    ):
        raise damaged("its files do not match their digests")
    return header


def damaged(cause: str) -> Refusal:
    return Unreadable(
        say("The backup is cut short, altered or not digline's. Nothing was restored."),
        say("Use another copy, or an earlier backup."),
        cause=cause,
    )


def _tar(header: BackupHeader, files: Iterable[Taken]) -> Iterator[bytes]:
    lines: list[bytes] = []

    def member(name: str, file: IO[bytes], size: int) -> Iterator[bytes]:
        info, digest = tarfile.TarInfo(name), hashlib.sha256()
        info.size, info.mode, info.mtime = size, 0o600, int(parse_moment(header.at).timestamp())
        yield info.tobuf(tarfile.PAX_FORMAT)
        for left in range(size, 0, -_CHUNK):
            # Only a journal gets shorter, by a line that a kill cut. Zeros make another such line.
            digest.update(chunk := file.read(min(left, _CHUNK)).ljust(min(left, _CHUNK), b"\0"))
            yield chunk
        yield bytes(-size % tarfile.BLOCKSIZE)
        lines.append(_line(name, digest.hexdigest()))

    yield from member(_HEADER, BytesIO(data := to_json(header)), len(data))
    for each in files:
        yield from member(*each)
    yield from member(_DIGESTS, BytesIO(data := b"".join(lines)), len(data))
    yield bytes(2 * tarfile.BLOCKSIZE)


def _header(data: bytes) -> BackupHeader:
    try:
        return msgspec.json.decode(data, type=BackupHeader)
    except msgspec.ValidationError:
        raise Unreadable(
            say("{path} was written by a newer digline.", path=_HEADER), say("Upgrade digline.")
        ) from None
    except ValueError as error:
        raise damaged(str(error)) from None


def _write(file: IO[bytes], root: Path, name: str) -> str:
    parts = name.split("/")
    plain = parts[0] == STORE_FOLDER and not {"", ".", ".."} & set(parts) and not {"\\", "\0"} & set(name)
    if not (plain and is_backed_up(area_of(root, root / name))) or (root / name).exists():
        raise _unexpected_file(name)
    digest, path = hashlib.sha256(), create_file(root / name)
    with writing(path), path.open("wb") as out:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
            out.write(chunk)
        out.flush()
        os.fsync(out.fileno())
    return digest.hexdigest()


def _unexpected_file(name: str) -> Refusal:
    return Unreadable(
        say("The backup holds {path}, which is no file of a store. Nothing was restored.", path=name),
        say("If a newer digline made it, upgrade digline."),
    )


def _line(name: str, digest: str) -> bytes:
    return os.fsencode(f"{digest}  {name}\n")
