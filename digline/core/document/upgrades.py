"""Steps that bring an older document to the present schema. Each one only adds."""

import reprlib
from collections.abc import Callable
from typing import Any

from digline.core.document.schema import SCHEMA_VERSION
from digline.core.phrases import say
from digline.core.refusals import Unreadable, describe

OLDEST_SCHEMA = 4

Document = dict[str, Any]


def upgrade(document: Document) -> Document:
    version = document["schema_version"]
    if not OLDEST_SCHEMA <= version <= SCHEMA_VERSION:
        raise Unreadable(
            say(
                "The document has schema {version}, and this digline reads {oldest} to {newest}.",
                version=reprlib.repr(version),
                oldest=OLDEST_SCHEMA,
                newest=SCHEMA_VERSION,
            ),
            say("Upgrade digline.") if version > SCHEMA_VERSION else say("Run the suite again."),
        )
    try:
        for reached, step in _STEPS.items():
            if version < reached:
                step(document)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unreadable(say("This is not a valid run document."), cause=describe(error)) from None
    return document | {"schema_version": SCHEMA_VERSION}


def _adding(**defaults: object) -> Callable[[Document], None]:
    return lambda document: document.update(defaults | document)


def _add_suspension(document: Document) -> None:
    for case in document["results"]:
        case.setdefault("suspended", False)


def _add_samples(document: Document) -> None:
    for case in document["results"]:
        for verdict in case["verdicts"]:
            scores = verdict["metadata"].get("scores")
            # A custom check may use the key for something else; a fold also counts its samples.
            if scores and verdict["score"] is not None and "samples" in verdict["metadata"]:
                _adding(samples=scores, sample_min=min(scores), sample_max=max(scores))(verdict)


def _bind_calibration_bands(document: Document) -> None:
    for case in document["results"]:
        if band := case.get("calibration"):
            # Such a case is asked one check, or none when it is suspended.
            band.setdefault("assertion_id", case["verdicts"][0]["assertion_id"] if case["verdicts"] else "")


# By the schema that a step reaches. The others added only optional fields.
_STEPS: dict[int, Callable[[Document], None]] = {
    5: _add_suspension,
    6: _adding(aggregate=[]),
    7: _adding(artifacts={}),
    8: _adding(target_config={}, judge_config={}),
    9: _add_samples,
    17: _bind_calibration_bands,
    18: _adding(projected=False),
}
