"""Digests that name a check, a set of rules and a run. Baselines depend on every detail here."""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Set
from typing import Any, Protocol

from digline.core.limits import at_precision


class Rule(Protocol):
    """A check or an aggregate, as far as the hash of the rules can tell."""

    @property
    def identity(self) -> str: ...
    @property
    def threshold(self) -> Any: ...
    @property
    def tolerance(self) -> Any: ...


def canonical(value: object) -> Any:
    """Any value as strict JSON data. What has no JSON form becomes the name of its type."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return at_precision(float(value)) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    if isinstance(value, Set):
        return sorted(map(canonical, value), key=lambda item: (type(item).__name__, _sortable(item)))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _fields(value, leaving_out=("floor_standard_errors",))
    return f"<{type(value).__name__}>"


def canonical_json(value: object) -> str:
    return json.dumps(canonical(value), sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(data: object) -> str:
    text = json.dumps(data, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def identity_of(rule: object, *, leaving_out: Collection[str]) -> str:
    return digest({"__type__": type(rule).__name__, **_fields(rule, leaving_out)})


def config_hash(
    assertions: Iterable[Rule],
    *,
    samples: int = 1,
    min_agreement: float | None = None,
    run_assertions: Iterable[Rule] = (),
    pricing: str = "",
) -> str:
    """The fingerprint of the rules. Cases, artifacts and the target are outside it."""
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
    return f"{slug(created_at)}-{config_hash}"


def slug(moment: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", moment)


def _fields(value: Any, leaving_out: Collection[str]) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(value) if field.name not in leaving_out)
    return {name: canonical(getattr(value, name)) for name in names}


def _limits(rules: Iterable[Rule]) -> list[Any]:
    return sorted(canonical([rule.identity, rule.threshold, rule.tolerance]) for rule in rules)


def _sortable(item: Any) -> Any:
    return item if isinstance(item, str | int | float) else canonical_json(item)
