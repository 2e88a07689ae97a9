"""Schemas that test less than their author may have meant. Generators add keywords of their own."""

from collections.abc import Iterable, Iterator

from digline.core.checks.base import AssertionBase
from digline.core.checks.repeated import innermost
from digline.core.checks.structure import JsonSchema, as_json_data
from digline.core.phrases import Phrase, say


def doubts(checks: Iterable[AssertionBase]) -> Iterator[Phrase]:
    for check in checks:
        if isinstance(inner := innermost(check), JsonSchema):
            from digline.core.checks.json_schema import ineffective_keywords

            if idle := ineffective_keywords(as_json_data(inner.schema)):
                yield say(
                    "In the schema of {name}, these keywords check nothing: {keywords}.",
                    name=check.name,
                    keywords=idle,
                )
