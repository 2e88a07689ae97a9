"""An erasure that has begun. Its intent is written first and removed last."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from digline.core.document.codec import to_json
from digline.core.document.parts import Record
from digline.core.perimeter.mentions import Mentions
from digline.core.validation import is_segment
from digline.store.files import STORE_FOLDER
from digline.store.holdings import Erasure, Holding
from digline.store.layout import PersonalArea, StoredSuite


class _Intent(Record, frozen=True):
    erasure_version: Literal[1]
    at: str
    by: str
    tokens: dict[str, str]  # by case id
    words: tuple[str, ...]  # struck from what people wrote


class _Intents(PersonalArea):
    """It names those who are being erased, and only until they are."""

    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        return iter(())

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The erasure removes it when every other area is done."""


ERASURE_INTENT = _Intents("{tenant}/erasing/{suite}.json", version=1)


def write_intent(
    suite: StoredSuite, tokens: dict[str, str], words: Iterable[str], *, by: str, at: str
) -> None:
    ERASURE_INTENT.write(suite, to_json(_Intent(1, at, by, tokens, tuple(words))))


def read_intent(suite: StoredSuite) -> Erasure | None:
    intent = ERASURE_INTENT.read(suite, _Intent)
    return Erasure(intent.at, intent.by, intent.tokens, Mentions(intent.words)) if intent else None


def suites_being_erased(root: Path) -> list[StoredSuite]:
    intents = (root / STORE_FOLDER).glob(ERASURE_INTENT.path.format(tenant="*", suite="*"))
    places = [(path.parts[-3], path.stem) for path in intents]
    return [StoredSuite(root, *place) for place in places if all(map(is_segment, place))]
