"""Cases written as JSON objects: in a list, or one after another."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NoReturn

from digline.cases.records import CaseInput, no_list, written_twice
from digline.core.ceilings import DEEPEST, require_shallow, too_deep
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.inputs.declarations import as_table, placed

_SPACE = re.compile(r"\s*")


def json_records(text: str, *, lines: bool) -> Iterator[CaseInput]:
    """Parse a list of objects. With `lines`, they may also follow one another."""
    reader = _JsonReader(text)
    if reader.consume("["):
        yield from reader.rest_of_list()
        while reader.consume("["):  # joined from several files
            yield from reader.rest_of_list()
    elif lines:
        while not reader.at_end():
            yield reader.case()
    elif _suggested_fix(error := reader.expecting("'['")):
        raise _not_json(error)
    else:
        raise no_list(say('Write it as [{{"id": "a"}}]. For one case a line, name the file .jsonl.'))
    if not reader.at_end():
        raise _not_json(reader.expecting("nothing more"))


class _JsonReader:
    """Hands one value at a time to the standard decoder, and keeps count of the lines."""

    def __init__(self, text: str) -> None:
        self.count = 0
        self._text, self._at, self._line = text, 0, 1
        self._decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_no_constant)
        self._move_to(0)

    def consume(self, mark: str) -> bool:
        if found := self._text.startswith(mark, self._at):
            self._move_to(self._at + 1)
        return found

    def at_end(self) -> bool:
        return self._at == len(self._text)

    def expecting(self, what: str) -> ValueError:
        return json.JSONDecodeError(f"Expecting {what}", self._text, self._at)

    def rest_of_list(self) -> Iterator[CaseInput]:
        before = self.count
        while not self.consume("]"):
            if self.count > before and not self.consume(","):
                raise _not_json(self.expecting("',' or ']'"))
            yield self.case()

    def case(self) -> CaseInput:
        self.count += 1
        record = CaseInput(self._line, {}, self.count)
        try:
            return record._replace(values=as_table(self._value()))
        except Refusal as refusal:
            raise placed(refusal, record.place) from None

    def _value(self) -> object:
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except Refusal:
            raise
        except RecursionError:
            raise too_deep() from None
        except ValueError as error:
            raise _not_json(error) from None
        if end - self._at > 2 * DEEPEST:
            require_shallow(value)
        self._move_to(end)
        return value

    def _move_to(self, position: int) -> None:
        space = _SPACE.match(self._text, position)
        assert space is not None
        self._line += self._text.count("\n", self._at, space.end())
        self._at = space.end()


def _not_json(error: ValueError) -> Refusal:
    return Refusal(say("This is not valid JSON."), _suggested_fix(error), cause=str(error))


def _suggested_fix(error: ValueError) -> Phrase | None:
    """The fix for a common mistake. The decoder says only what it expected, and not what it found."""
    if not isinstance(error, json.JSONDecodeError):
        return None
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return say("Remove the lines of backticks around it.")
    if rest.startswith(("//", "/*", "#")):
        return say("Remove the comment: JSON has none.")
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if re.match(r",\s*[]}]", before[-1:] + rest) or re.match(r",\s*[]}]", rest):
        return say("Remove the comma before the closing bracket.")
    return None


def _no_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise written_twice(repeated)
    return table
