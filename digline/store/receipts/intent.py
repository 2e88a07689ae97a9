"""An erasure that has begun. Its intent is written first and removed last."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.perimeter.person import InTypedTexts, Person
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.validation import is_segment
from digline.store.base.files import STORE_FOLDER, remove_file
from digline.store.base.layout import PersonalArea, StoredSuite
from digline.store.base.personal_data import Erasure, PersonalData
from digline.store.receipts.receipt import read_receipt


class Intent(Record, frozen=True):
    """With a `receipt`, it counts only once that is stored. So those of several suites count all at once."""

    erasure_version: Literal[1, 2, 3]
    at: str
    by: str
    tokens: dict[str, str]  # by case id
    words: tuple[str, ...]  # struck from what people wrote
    receipt: str = ""
    groups: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    kept: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    # Since version 3.
    terms: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    struck: tuple[str, ...] = ()
    records: tuple[str, ...] = ()


class _Intents(PersonalArea):
    """It names those who are being erased, and only until they are."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        return iter(())

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The erasure removes it when every other area is done."""


ERASURE_INTENT = _Intents("{tenant}/erasing/{suite}.json", version=3)


def write_intent(suite: StoredSuite, intent: Intent) -> None:
    ERASURE_INTENT.write(suite, to_json(intent))


def read_intent(suite: StoredSuite) -> Erasure | None:
    """The caller holds the suite's lock. So one without its receipt was left by a kill, and is removed."""
    if (intent := ERASURE_INTENT.read(suite, Intent)) is None:
        return None
    if intent.receipt and read_receipt(suite.root, suite.tenant, intent.receipt) is None:
        remove_file(ERASURE_INTENT.file(suite))
        return None
    person = Person(intent.terms)
    mentions = InTypedTexts(intent.words, person, intent.codes, intent.kept, intent.whole)
    chosen = set(intent.struck), set(intent.records)
    return Erasure(
        intent.at, intent.by, intent.tokens, mentions, intent.groups, intent.receipt, person, *chosen
    )


def suites_being_erased(root: Path) -> list[StoredSuite]:
    intents = (root / STORE_FOLDER).glob(ERASURE_INTENT.path.format(tenant="*", suite="*"))
    places = [(path.parts[-3], path.stem) for path in intents]
    return [StoredSuite(root, *place) for place in places if all(map(is_segment, place))]


def last_erasure(suite: StoredSuite) -> int:
    """It changes with each erasure in the tenant."""
    try:
        return ERASURE_INTENT.folder(suite).stat().st_mtime_ns
    except OSError:
        return 0


_readings: ContextVar[tuple[tuple[StoredSuite, int], ...]] = ContextVar("readings", default=())


@contextmanager
def undisturbed(suite: StoredSuite) -> Iterator[None]:
    """Refuses at its end if an erasure came meanwhile."""
    token = _readings.set((*_readings.get(), (suite, last_erasure(suite))))
    try:
        yield
        require_undisturbed(suite)
    finally:
        _readings.reset(token)


def require_undisturbed(suite: StoredSuite) -> None:
    """The same sooner, before anything that was read is written down."""
    for each, before in _readings.get():
        if each == suite and (ERASURE_INTENT.file(suite).exists() or last_erasure(suite) != before):
            raise Conflict(say("A case was being erased while this was read."), say("Try again."))
