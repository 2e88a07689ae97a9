"""Files that wait for their import to be confirmed. They are in memory only, so none stays on disk."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from cachetools import TTLCache

from digline.cases.case_files import CaseFile, is_workbook, open_records
from digline.cases.columns import Column, assign_roles
from digline.cases.headers import TableRow
from digline.cases.records import CaseInput
from digline.core.ceilings import MEGABYTE
from digline.core.refusals import Refusal
from digline.host.cases.column_roles import suggested_roles, with_roles
from digline.store.base.layout import StoredSuite
from digline.store.receipts.intent import last_erasure

KEPT_MINUTES = 30
_SAMPLE_ROWS = 3
_ROOM = 256 * MEGABYTE  # past it, the oldest goes


@dataclass(frozen=True, slots=True)
class Choices:
    """`roles` is by the number of a column, and has only those that were changed."""

    sheet: str | None = None
    roles: Mapping[int, str] = field(default_factory=dict)
    replacing: bool = False
    bringing_back: bool = False
    header_line: int = 0
    taking_back: tuple[str, ...] = ()  # the cases whose later changes the file is to take back


@dataclass(slots=True)
class Upload:
    """Once it is imported it lets go of its data, and `imported` is the version then."""

    name: str
    data: bytes
    erasure: int
    locale: str
    choices: Choices = field(default_factory=Choices)
    reason: str = ""
    imported: int | None = None


@dataclass(slots=True)
class Reading:
    """As far as the file could be read. With a `refusal`, the columns may be there to be corrected."""

    sheets: list[str] = field(default_factory=list)
    top: list[TableRow] = field(default_factory=list)
    guessed: list[Column] = field(default_factory=list)
    sample: list[Mapping[str, object]] = field(default_factory=list)
    file: CaseFile | None = None
    refusal: Refusal | None = None


_uploads: TTLCache[tuple[StoredSuite, str, str], Upload] = TTLCache(
    _ROOM, KEPT_MINUTES * 60, getsizeof=lambda upload: min(_ROOM, MEGABYTE + len(upload.data))
)
_lock = threading.Lock()


def keep_upload(stored: StoredSuite, by: str, name: str, data: bytes, locale: str) -> str:
    """Returns the secret by which that person gets it back."""
    secret = secrets.token_urlsafe(16)
    with _lock:
        _uploads[stored, by, secret] = Upload(name, data, last_erasure(stored), locale)
    # The cache forgets only when it is next used, which may be days away.
    timer = threading.Timer(KEPT_MINUTES * 60 + 1, drop_uploads, [None])
    timer.daemon = True
    timer.start()
    return secret


def kept_upload(stored: StoredSuite, by: str, secret: str) -> Upload | None:
    """An erasure since then, by any process, ends it: the file may hold that person."""
    with _lock:
        if (upload := _uploads.get((stored, by, secret))) and upload.erasure != last_erasure(stored):
            del _uploads[stored, by, secret]
            return None
        return upload


def drop_upload(stored: StoredSuite, by: str, secret: str) -> None:
    with _lock:
        _uploads.pop((stored, by, secret), None)


def drop_uploads(stored: StoredSuite | None) -> None:
    """Those of this suite, and those whose time is up."""
    with _lock:
        _uploads.expire()
        for key in [key for key in _uploads if key[0] == stored]:
            del _uploads[key]


def read_upload(stored: StoredSuite, upload: Upload) -> Reading:
    reading, choices = Reading(), upload.choices
    try:
        if is_workbook(upload.data, upload.name):
            from digline.cases.workbooks import sheet_names

            reading.sheets = sheet_names(upload.data)
        records = open_records(
            upload.data, upload.name, choices.sheet, choices.header_line, reading.top, upload.locale
        )
        suggested = suggested_roles(stored, records, fitting=True)
        reading.guessed, _ = assign_roles(records.names, suggested, nested=not records.is_table)
        records.each = _sampled(records.each, reading.sample)
        reading.file = with_roles(records, upload.name, suggested, choices.roles)
    except Refusal as refusal:
        reading.refusal = refusal.with_traceback(None)
    return reading


def _sampled(records: Iterator[CaseInput], sample: list[Mapping[str, object]]) -> Iterator[CaseInput]:
    for record in islice(records, _SAMPLE_ROWS):
        sample.append(record.values)
        yield record
    yield from records
