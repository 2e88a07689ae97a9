"""Building the frozen values of a large run quickly."""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from typing import Any, TypeVar

T = TypeVar("T")


def unchecked(frozen: type[T]) -> Callable[..., T]:
    """A constructor for a slotted dataclass that takes every field, in order, and trusts each.

    A frozen class sets each field through a call, which is slower than a plain assignment.
    So the value is built as a mutable twin with the same slots, and then given its class.
    """

    def freeze(twin: Any) -> None:
        twin.__class__ = frozen

    names = [field.name for field in fields(frozen)]  # type: ignore[arg-type]
    return make_dataclass(
        frozen.__name__, names, slots=True, eq=False, repr=False, namespace={"__post_init__": freeze}
    )
