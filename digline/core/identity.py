"""Digests that name a check, a set of rules and a run. Baselines depend on every detail here."""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Any, Protocol

from digline.core.limits import are_stored_scores, at_precision, is_rounded

# Marks a field that a released class gained. Unset, it is left out, so that no stored digest moves.
ADDED_LATER = {"added_later": True}
_AS_IT_IS = frozenset({str, int, bool, type(None)})


class Rule(Protocol):
    """A check or an aggregate, as far as the hash of the rules can tell."""

    @property
    def identity(self) -> str: ...
    @property
    def threshold(self) -> Any: ...
    @property
    def tolerance(self) -> Any: ...


def canonical(value: object, *, exact: bool = False) -> Any:
    """Any value as strict JSON data, rounded unless `exact`. What has no such form becomes its type."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(value)
        # Zero keeps its sign, which digests tell.
        return float(value) if exact else at_precision(float(value)) or math.copysign(0.0, value)
    if isinstance(value, dict):
        return {
            str(key): item
            if (kind := type(item)) in _AS_IT_IS or (kind is float and is_rounded(item))
            else canonical(item, exact=exact)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):  # these and a dict are far quicker to ask for than their kinds
        return list(value) if are_stored_scores(value) else [canonical(item, exact=exact) for item in value]
    if value is None or isinstance(value, (str, int)):
        return value
    return _canonical_of_other(value, exact=exact)


def _canonical_of_other(value: object, *, exact: bool) -> Any:
    if isinstance(value, Mapping):
        return canonical(dict(value), exact=exact)
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, Sequence):
        return [canonical(item, exact=exact) for item in value]
    if isinstance(value, Set):
        # As text, so that members of any type have an order.
        return sorted(str(canonical(item, exact=exact)) for item in value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return canonical(_fields(value), exact=exact)
    return f"<{type(value).__name__}>"


def canonical_json(value: object) -> str:
    """Not rounded, so that a recorded answer is judged again as it was the first time."""
    return json.dumps(canonical(value, exact=True), sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else canonical_json(value)


def digest(data: object) -> str:
    text = json.dumps(data, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def identity_data(rule: object, *, leaving_out: Collection[str]) -> dict[str, Any]:
    """What a rule's identity is the digest of."""
    kept = {name: value for name, value in _fields(rule).items() if name not in leaving_out}
    return {"__type__": type(rule).__name__, **canonical(kept)}


def config_hash(
    assertions: Iterable[Rule],
    *,
    samples: int = 1,
    min_agreement: float | None = None,
    run_assertions: Iterable[Rule] = (),
    pricing: str = "",
) -> str:
    """Return the fingerprint of a set of rules, as 16 hex digits. For a suite, use `Suite.config_hash`.

    It covers the identity and limits of each check and aggregate, in any order, with `samples` and
    `min_agreement`. `pricing` is a target's `price_digest`. Cases, files and the rest of the target are
    outside it.
    """
    checks = list(assertions)
    parts: list[object] = [_limits(checks), samples, min_agreement, _limits(run_assertions)]
    if pricing:
        parts.append(pricing)
    floors = [
        [check.identity, at_precision(width)]
        for check in checks
        if (width := getattr(check, "floor_standard_errors", None)) is not None
    ]
    if floors:
        parts.append({"floor_standard_errors": sorted(floors)})
    return digest(parts)


def key_of(created_at: str, config_hash: str) -> str:
    """Return the key under which a run is stored, from its time and its `config_hash`.

    >>> key_of("2026-03-01T09:00:00+00:00", "0123456789abcdef")
    '2026-03-01T09-00-00-00-00-0123456789abcdef'
    """
    return f"{slug(created_at)}-{config_hash}"


def slug(moment: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", moment)


def _fields(value: Any) -> dict[str, Any]:
    each = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {field.name: given for field, given in each if field.metadata != ADDED_LATER or given}


def _limits(rules: Iterable[Rule]) -> list[Any]:
    return sorted(canonical([rule.identity, rule.threshold, rule.tolerance]) for rule in rules)
