"""A ZIP whose members may be Zstandard-compressed, which `zipfile` cannot read before Python 3.14."""

import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO

import zstandard

from digline.core.ceilings import DOCUMENT, MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import describe
from digline.imports.results import not_a_result_file

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and of the extra field


class Archive:
    """A ZIP file in memory. Of two members with one name, the last counts."""

    def __init__(self, data: bytes, tool: str) -> None:
        self._data, self._tool = data, tool
        with self._as_refusals():
            self._zip = zipfile.ZipFile(BytesIO(data))
        self._members = {member.filename: member for member in self._zip.infolist()}
        unpacked = sum(member.file_size for member in self._members.values())
        DOCUMENT.require(unpacked, say("Its content, once unpacked,"), os.environ)
        self.names = self._members.keys()

    def read(self, name: str) -> bytes:
        member, content = self._members[name], BytesIO()
        with self._as_refusals(), self._open(member) as stream:
            # The stated size was held to the limit, so nothing beyond it is unpacked.
            while content.tell() <= member.file_size and (part := stream.read(MEGABYTE)):
                content.write(part)
            if (content.tell(), zlib.crc32(content.getvalue())) != (member.file_size, member.CRC):
                raise ValueError(f"{name} does not have its stated size and checksum")
        return content.getvalue()

    def _open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return self._zip.open(member)
        if member.compress_type != _ZSTANDARD:
            raise ValueError(f"compression method {member.compress_type} is not known")
        lengths = _LOCAL_HEADER.unpack_from(self._data, member.header_offset)
        start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
        packed = self._data[start : start + member.compress_size]
        return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)

    @contextmanager
    def _as_refusals(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a damaged archive raises errors of many unrelated kinds
            raise not_a_result_file(self._tool, describe(error)) from None
