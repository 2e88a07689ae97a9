"""Building a value from a table in a file, so that a slip is refused with its place and its fix."""

import difflib
import inspect
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from operator import or_
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal

T = TypeVar("T")


@contextmanager
def located(where: str | Phrase) -> Iterator[None]:
    """Prefix any refusal with the file or the entry that it is about."""
    try:
        yield
    except Refusal as refusal:
        raise placed(refusal, where) from None


def placed(refusal: Refusal, where: str | Phrase) -> Refusal:
    message = say("{where}: {message}", where=where, message=refusal.message)
    return Refusal(message, refusal.fix, cause=refusal.cause)


def build(maker: Callable[..., T], table: object, /, **ready: object) -> T:
    """Call `maker` with the keys of `table`, checked against its signature, and with `ready` as they are."""
    written = {key: value for key, value in as_table(table).items() if key not in ready}
    parameters = _parameters(maker)
    for key, value in written.items():
        require_known(key, parameters)
        _require_type(maker, key, value)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in written and name not in ready:
            raise Refusal(say("The key {key} is missing.", key=name))
    return maker(**written, **ready)


def as_table(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise Refusal(say("Keys and values are expected here, not {value}.", value=reprlib.repr(value)))
    return dict(value)


def require_known(word: object, known: Collection[str]) -> None:
    if isinstance(word, str) and word in known:
        return
    nearest = difflib.get_close_matches(str(word).strip().lower(), known, n=1)
    raise Refusal(
        say("{word} is not known here.", word=repr(word)),
        say("Did you mean {word}?", word=nearest[0])
        if nearest
        else say("Choose from {choices}.", choices=", ".join(known)),
    )


def _require_type(maker: Callable[..., object], key: str, value: object) -> None:
    try:
        # Only checked, never converted: 2000 and 2000.0 give a check different identities.
        msgspec.convert(value, _written_type(maker, key))
    except msgspec.ValidationError as error:
        message = say("{field} cannot be {value}.", field=key, value=reprlib.repr(value))
        raise Refusal(message, cause=f"{error}.") from None


@cache
def _parameters(maker: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(maker).parameters


@cache
def _written_type(maker: Callable[..., object], key: str) -> Any:
    return _as_written(_parameters(maker)[key].annotation)


def _as_written(annotation: Any) -> Any:
    """The same type with text for each path, as a file has it."""
    if annotation is Path:
        return str
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (UnionType, Union):
        return reduce(or_, map(_as_written, arguments))
    return origin[_as_written(arguments[0])] if origin is Sequence else annotation
