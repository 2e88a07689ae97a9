"""What a run is made from, in a form that shows a later edit: its cases' fields, and its rules."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprint, RuleFingerprints
from digline.core.document.json_text import json_line
from digline.core.identity import as_text, canonical, canonical_json, digest
from digline.core.run_details import ALWAYS_KEPT, CaseDetails, field_digest
from digline.core.validation import storable
from digline.run.source_digest import code_digest
from digline.run.suite import Suite

# The id pairs the cases, a suspended one is not asked, and notes are for people.
_READ = [
    field.name for field in dataclasses.fields(Case) if field.name not in ("id", "suspended", "column_notes")
]
_LIMITS = ("threshold", "tolerance", "floor_standard_errors")
_LONGEST_SETTING = 300


def case_details(case: Case, *, with_inputs: bool) -> CaseDetails:
    """A field at its default is left out, so that a new field moves no digest."""
    details = CaseDetails(
        case.id, case.group, None if case.expected is None else storable(as_text(case.expected))
    )
    if case.suspended is not None:
        return details
    fields = {name: _as_json(value) for name in _READ if _is_set(name, value := getattr(case, name))}
    digests = {name: field_digest(text) for name, text in fields.items()}
    kept = {name: msgspec.Raw(text) for name, text in fields.items() if with_inputs or name in ALWAYS_KEPT}
    return details._replace(digests=json_line(digests), fields=json_line(kept))


def suite_fingerprints(suite: Suite) -> RuleFingerprints:
    rules = (*map(_fingerprint, suite.assertions), *map(_fingerprint, suite.run_assertions))
    return RuleFingerprints(
        rules, digest([suite.samples, suite.agreement]), digest(canonical(suite.disclosure))
    )


def _fingerprint(rule: Any) -> RuleFingerprint:
    limits = [None if (limit := getattr(rule, name, None)) is None else float(limit) for name in _LIMITS]
    return RuleFingerprint(
        rule.identity, rule.name, digest(canonical(limits)), code_digest(rule), dict(_settings(rule))
    )


def _is_set(name: str, value: object) -> bool:
    return value is not None if name == "expected" else bool(value)


def _as_json(value: object) -> bytes:
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError):  # keys that are not text, or half of a surrogate pair
        return _encode(ascii(canonical(value, exact=True)))


def _describe(value: object) -> object:
    """What JSON has no form for. A default `repr` is an address in memory, and would differ each time."""
    if isinstance(value, Mapping):
        return dict(value)
    if " at 0x" not in (text := repr(value)):
        return text
    return {"type": type(value).__name__} | {
        k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_"
    }


_encode = msgspec.json.Encoder(order="sorted", enc_hook=_describe).encode


def _settings(rule: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """What its identity is made of, as a person would read it."""
    yield f"{prefix}type", type(rule).__name__
    for field in dataclasses.fields(rule) if dataclasses.is_dataclass(rule) else ():
        value = getattr(rule, field.name)
        if field.name == "inner":
            yield from _settings(value, f"{prefix}inner.")
        elif value is not None and field.name != "name" and (prefix or field.name not in _LIMITS):
            text = storable(canonical_json(value))
            # The digest keeps two long texts apart when only their ends differ.
            cut = f"{text[:_LONGEST_SETTING]}… ({digest(text)[:6]})"
            yield prefix + field.name, text if len(text) <= _LONGEST_SETTING else cut
