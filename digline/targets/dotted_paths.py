"""Dotted paths: into a case, to fill a request, and into a reply, to read it."""

from collections.abc import Iterator, Mapping
from typing import Any

from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal

_PREFIX, _VARIABLE = "case.", "case.vars."
_READABLE = ("id", "expected", "context", "vars", "metadata", "turn", "history")


def fill(template: object, case: Case) -> Any:
    """The template, with each leaf such as `case.vars.question` replaced by that value of the case."""
    if isinstance(template, Mapping):
        return {key: fill(value, case) for key, value in template.items()}
    if isinstance(template, list | tuple):
        return [fill(value, case) for value in template]
    if not (isinstance(template, str) and template.startswith(_PREFIX)):
        return template
    path, readable = template.removeprefix(_PREFIX), {"history": list[object]()}
    if (name := path.partition(".")[0]) in _READABLE and hasattr(case, name):
        readable[name] = getattr(case, name)
    try:
        return follow(readable, path)
    except LookupError:
        raise Refusal(
            say("The case {id} has nothing at {path}.", id=repr(case.id), path=template),
            say("Add it to the case, or correct the request's body."),
        ) from None


def leaves(template: object) -> Iterator[object]:
    if isinstance(template, Mapping | list | tuple):
        for part in template.values() if isinstance(template, Mapping) else template:
            yield from leaves(part)
    else:
        yield template


def variables_read(template: object) -> set[str]:
    paths = (leaf for leaf in leaves(template) if isinstance(leaf, str) and leaf.startswith(_VARIABLE))
    return {path.removeprefix(_VARIABLE).partition(".")[0] for path in paths}


def follow(data: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(data, Mapping) and step in data:
            data = data[step]
        elif isinstance(data, list | tuple) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            raise LookupError(f"the reply has nothing at {path}")
    return data
