"""Stored baselines pair by these digests, so none of them may ever change."""

from dataclasses import dataclass, replace

import pytest

from digline.core import (
    TEXT_ONLY,
    Accuracy,
    AssertionBase,
    Contains,
    Equals,
    PiiAbsent,
    PiiPattern,
    Repeated,
    key_of,
)
from digline.run import Case
from tests.support.builders import suite_of


@pytest.mark.parametrize(
    ("rule", "identity"),
    [
        (Contains("a"), "6d6c6989a746509f"),
        (Equals(), "8949d4f38793e974"),
        (Repeated(Contains("a"), 3, "2/3"), "71abc4b0a5064e26"),
        (PiiAbsent((PiiPattern("a", "b"),)), "1a61eec244de5c29"),
        (PiiAbsent(), "f5890bee85360de5"),
        (Accuracy("contains", 0.5, 0), "ddb968366023a5a1"),
    ],
)
def test_identities(rule, identity):
    assert rule.identity == identity


@pytest.mark.parametrize(
    ("check", "fields", "config_hash"),
    [
        (Contains("a"), {}, "5b76947101d5c591"),
        (Contains("a", tolerance=0), {}, "5b8cac2d1773f6d6"),
        (Contains("a"), {"samples": 2, "min_agreement": 1}, "265971a17194dc81"),
        (Contains("a"), {"samples": 3, "min_agreement": 0.666667}, "209b8647640ecae4"),
    ],
)
def test_config_hashes(check, fields, config_hash):
    assert suite_of([check], **fields).config_hash() == config_hash


@pytest.mark.parametrize("limit", [{"threshold": 0.5}, {"tolerance": 0.1}, {"floor_standard_errors": 2}])
def test_a_limit_moves_the_hash_and_not_the_identity(limit):
    check = Contains("a")
    assert replace(check, **limit).identity == check.identity
    assert suite_of([replace(check, **limit)]).config_hash() != suite_of([check]).config_hash()


def test_cases_and_the_order_of_checks_are_outside_the_hash():
    one, other = Contains("a"), Contains("b")
    assert suite_of([one, other]).config_hash() == suite_of([other, one], [Case("z")]).config_hash()


@dataclass(frozen=True)
class K(AssertionBase):
    v: object
    name: str = "k"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset = TEXT_ONLY


@pytest.mark.parametrize(
    ("value", "identity"),
    [
        (frozenset({5, 10}), "ebb1f57e862d8099"),
        ({(1, "a"), (2, "b")}, "5c4de8c24ad8cfc5"),
        (b"ab", "3d91637f948b767e"),
        (range(2), "5790ffeb8f580138"),
        (Contains("a", floor_standard_errors=2.0), "550ce99e30cf3bfc"),
    ],
)
def test_identities_of_custom_fields(value, identity):
    assert K(value).identity == identity


def test_a_floor_is_outside_a_repeated_checks_identity_at_any_depth():
    def twice(check):
        return Repeated(Repeated(check, 2, 1), 2, 1)

    assert twice(Contains("a", floor_standard_errors=2)).identity == twice(Contains("a")).identity


def test_key():
    assert key_of("2026-03-01T09:30:00.5+00:00", "abc") == "2026-03-01T09-30-00-5-00-00-abc"
