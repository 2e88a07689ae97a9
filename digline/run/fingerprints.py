"""What a run is made from, in a form that shows a later edit: its cases' fields, and its rules."""

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from digline.core.cases import Case
from digline.core.comparison.edits import Fingerprints, RuleFingerprint
from digline.core.identity import canonical, canonical_json, digest
from digline.core.validation import storable
from digline.run.source_digest import code_digest
from digline.run.suite import Suite

_NOT_READ = ("id", "suspended")  # one pairs the cases, and the other keeps a case from being asked
_LIMITS = ("threshold", "tolerance", "floor_standard_errors")
_LONGEST_SETTING = 300


def case_fields(cases: Iterable[Case]) -> dict[str, dict[str, bytes]]:
    """As JSON, for the cases tried. A field at its default is left out, so a new field moves nothing."""
    names = [field.name for field in dataclasses.fields(Case) if field.name not in _NOT_READ]
    return {
        case.id: {name: _as_json(value) for name in names if _is_set(name, value := getattr(case, name))}
        for case in cases
        if case.suspended is None
    }


def case_digests(fields: Mapping[str, Mapping[str, bytes]]) -> dict[str, dict[str, str]]:
    return {
        case_id: {name: hashlib.blake2b(text, digest_size=8).hexdigest() for name, text in each.items()}
        for case_id, each in fields.items()
    }


def suite_fingerprints(suite: Suite) -> Fingerprints:
    """Of its rules alone: `cases` is empty."""
    rules = (*map(_fingerprint, suite.assertions), *map(_fingerprint, suite.run_assertions))
    return Fingerprints(
        1, {}, rules, digest([suite.samples, suite.agreement]), digest(canonical(suite.disclosure))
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
