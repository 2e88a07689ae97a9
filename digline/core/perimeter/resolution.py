"""Finding tokens in any text, such as a pipeline's log, and putting the names back."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from digline.core.document.classification import TOKEN_PATTERN
from digline.core.perimeter.projection import TokenKind

_TOKEN = re.compile(rf"(?<![\w-])({TOKEN_PATTERN})(?![\w-])", re.ASCII)
_WORDS_END = re.compile(rf"{TOKEN_PATTERN}(?=_{{0,3}}(?![\w-]))", re.ASCII)  # a chat's italics may follow
# A page cuts a token that does not fit, and people copy what they see, or miss its end.
_SHORTENED = re.compile(r"(?<![\w-])(?:([\w-]{6,21})(?:…|\.\.\.)|([\w-]{18,21})(?![\w-]))", re.ASCII)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Markdown spells these two with a backslash before them.
_ESCAPED_TOKEN = re.compile(r"(?:[A-Za-z0-9]|\\?[_-]){22,}")

Outcome = Literal["text", "named", "erased", "unknown"]


class TokenTable(Protocol):
    @property
    def table_id(self) -> str: ...
    def of_any_kind(self, token: str) -> tuple[TokenKind, str] | None: ...
    def starting_with(self, beginning: str) -> list[str]: ...
    def was_erased(self, token: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class ResolvedPiece:
    """`text` is the name, or what was written."""

    outcome: Outcome
    text: str
    token: str = ""
    kind: TokenKind | None = None


@dataclass(frozen=True, slots=True)
class Resolution:
    pieces: list[ResolvedPiece]
    is_json: bool
    suites: Mapping[str, str] = field(default_factory=dict)  # whose each token is

    def count(self, outcome: Outcome) -> int:
        """Of different tokens."""
        return len({piece.token for piece in self.pieces if piece.outcome == outcome})

    def written(self, mark: Callable[[ResolvedPiece], str]) -> str:
        """With a `mark` for each token that has no name. JSON stays JSON."""

        def spelt(piece: ResolvedPiece) -> str:
            text = piece.text if piece.outcome == "named" else mark(piece)
            return json.dumps(text, ensure_ascii=False)[1:-1] if self.is_json else text

        return "".join(piece.text if piece.outcome == "text" else spelt(piece) for piece in self.pieces)


def resolve_text(text: str, table: TokenTable) -> Resolution:
    def whole(found: re.Match[str]) -> str:
        return tokens[0] if len(tokens := table.starting_with(found[1] or found[2])) == 1 else found[0]

    plain = _SHORTENED.sub(whole, _ESCAPED_TOKEN.sub(_unescaped, _COLOUR.sub("", text)))
    return Resolution(list(_pieces(plain, table)), _is_json(plain))


def _pieces(text: str, table: TokenTable) -> Iterator[ResolvedPiece]:
    for position, part in enumerate(_TOKEN.split(text)):
        if position % 2 == 0:
            yield from _stuck_on(part, table)
        else:
            yield ResolvedPiece("text", part) if part == table.table_id else _looked_up(part, table)


def _stuck_on(text: str, table: TokenTable) -> Iterator[ResolvedPiece]:
    """The end of a longer word, as in `test_TOKEN`, is a token only if the table knows it."""
    start = 0
    for found in _WORDS_END.finditer(text):
        if (piece := _looked_up(found[0], table)).outcome != "unknown":
            yield from (ResolvedPiece("text", text[start : found.start()]), piece)
            start = found.end()
    yield ResolvedPiece("text", text[start:])


def _looked_up(token: str, table: TokenTable) -> ResolvedPiece:
    if found := table.of_any_kind(token):
        kind, name = found
        return ResolvedPiece("named", _setting(name) if kind == "value" else name, token, kind)
    return ResolvedPiece("erased" if table.was_erased(token) else "unknown", token, token)


def _setting(stored: str) -> str:
    return value if isinstance(value := json.loads(stored), str) else stored


def _unescaped(found: re.Match[str]) -> str:
    return bare if _TOKEN.fullmatch(bare := found[0].replace("\\", "")) else found[0]


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
