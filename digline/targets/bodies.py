"""Dotted paths: into a case, to fill a request, and into a reply, to read it."""

from collections.abc import Mapping
from typing import Any

from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal

_PREFIX = "case."


def fill(template: object, case: Case) -> Any:
    """The template, with each leaf such as `case.vars.question` replaced by that value of the case."""
    if isinstance(template, Mapping):
        return {key: fill(value, case) for key, value in template.items()}
    if isinstance(template, list | tuple):
        return [fill(value, case) for value in template]
    if not (isinstance(template, str) and template.startswith(_PREFIX)):
        return template
    readable = {name: getattr(case, name) for name in ("id", "expected", "context", "vars", "metadata")}
    try:
        return follow(readable, template.removeprefix(_PREFIX))
    except LookupError:
        raise Refusal(
            say("The case {id} has nothing at {path}.", id=repr(case.id), path=template),
            say("Add it to the case, or correct the request's body."),
        ) from None


def follow(data: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(data, Mapping) and step in data:
            data = data[step]
        elif isinstance(data, list | tuple) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            raise LookupError(f"the reply has nothing at {path}")
    return data
