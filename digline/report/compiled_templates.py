"""Compiling a report's templates takes a fifth of a second, so they are kept beside Python's bytecode."""

import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket


class CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """One set for each language, as a constant is spelt while compiling. An edit is noticed."""

    def __init__(self, locale: str) -> None:
        super().__init__(str(Path(cache_from_source(__file__)).parent), f"template-%s.{locale}.cache")
        compilers = (Path(jinja2.__file__), *map(Path(__file__).with_name, ("html.py", "language.py")))
        self._compiled_by = str([file.stat().st_mtime_ns for file in compilers])

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._compiled_by + source)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                super().dump_bytecode(bucket)
