"""What a target retrieved for each recorded answer. The run document has no place for it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from digline.core.document.parts import Record
from digline.core.validation import storable
from digline.store.files import append_to, read_file, unreadable
from digline.store.holdings import Erasure, HeldCase, Holding
from digline.store.layout import PersonalArea, StoredSuite

Passages = Sequence[Sequence[str]]  # a list for each of a case's answers


class _Line(Record, frozen=True):
    passages_version: Literal[1]
    case_id: str
    passages: list[list[str]]


class _Passages(PersonalArea):
    """A line for each case as it finishes, so that a resumed run has them all. Of two, the later counts."""

    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        for key in self.keys(suite):
            for line in _lines(suite, key):
                yield HeldCase(line.case_id, [text for each in line.passages for text in each])

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The line that a kill cut short goes too."""
        for key in self.keys(suite):
            data = b"".join(
                _encoded(line) for line in _lines(suite, key) if line.case_id not in erasure.tokens
            )
            if data != read_file(self.file(suite, key)):
                self.write(suite, data, key)

    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        self.remove_run(suite, key)


PASSAGES = _Passages("{tenant}/passages/{suite}/{run}.jsonl", version=1)


def add_passages(suite: StoredSuite, key: str, case_id: str, passages: Passages) -> None:
    path, data = PASSAGES.file(suite, key), _encoded(_line(case_id, passages))
    if path.exists():
        append_to(path, data)
    else:
        PASSAGES.write(suite, data, key)


def write_passages(suite: StoredSuite, key: str, by_case: Mapping[str, Passages]) -> None:
    if by_case:
        PASSAGES.write(suite, b"".join(_encoded(_line(*each)) for each in by_case.items()), key)
    else:
        PASSAGES.remove_run(suite, key)


def read_passages(suite: StoredSuite, key: str, *, only: Container[str] | None = None) -> dict[str, Passages]:
    return {
        line.case_id: line.passages for line in _lines(suite, key) if only is None or line.case_id in only
    }


def _line(case_id: str, passages: Passages) -> _Line:
    return _Line(1, case_id, [[storable(text) for text in each] for each in passages])


def _encoded(line: _Line) -> bytes:
    return msgspec.json.encode(line) + b"\n"


def _lines(suite: StoredSuite, key: str) -> list[_Line]:
    data = read_file(PASSAGES.file(suite, key)) or b""
    try:
        return msgspec.json.Decoder(_Line).decode_lines(data[: data.rfind(b"\n") + 1])
    except ValueError as error:
        raise unreadable(PASSAGES.file(suite, key), str(error)) from None
