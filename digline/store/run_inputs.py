"""What each run was made from: digests that show an edit, and the cases' fields, to show what it was."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from digline.core.comparison.edits import Fingerprints
from digline.core.document.parts import Record
from digline.core.phrases import say
from digline.core.refusals import Unreadable
from digline.store.holdings import Erasure, HeldCase, Holding, words_in
from digline.store.layout import PersonalArea, StoredSuite

# These are in the case notes too. The others are kept only as long as the run's answers.
_ALWAYS_KEPT = frozenset({"expected", "group", "label", "canary"})


class _Fields(Record, frozen=True):
    case_fields_version: Literal[1]
    cases: dict[str, dict[str, msgspec.Raw]]


class _Fingerprints(PersonalArea):
    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        for key in self.keys(suite):
            if found := read_fingerprints(suite, key):
                yield from map(HeldCase, found.cases)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The digests go too, as a guess at a field could be confirmed by them."""
        for key in self.keys(suite):
            if (found := read_fingerprints(suite, key)) and found.cases.keys() & erasure.tokens.keys():
                kept = {id: fields for id, fields in found.cases.items() if id not in erasure.tokens}
                self.write(suite, msgspec.json.encode(replace(found, cases=kept)), key)


class _CaseFields(PersonalArea):
    def holdings(self, suite: StoredSuite) -> Iterator[Holding]:
        for key in self.keys(suite):
            for case_id, fields in _stored_fields(suite, key).items():
                values = {name: msgspec.json.decode(value) for name, value in fields.items()}
                group = values.pop("group", None)
                texts = [
                    words_in(value, keys=False)
                    for name, value in values.items()
                    if name not in ("label", "canary")
                ]
                yield HeldCase(case_id, texts, group=group, asked="vars" in values or "turns" in values)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        for key in self.keys(suite):
            cases = _stored_fields(suite, key)
            kept = {id: each for id, each in cases.items() if id not in erasure.tokens}
            for id, each in kept.items() if erasure.groups else ():
                if "group" in each and (label := erasure.groups.get(msgspec.json.decode(each["group"]))):
                    kept[id] = each | {"group": msgspec.Raw(msgspec.json.encode(label))}
            if kept != cases:
                _write_fields(suite, key, kept)

    def remove_answers(self, suite: StoredSuite, key: str) -> None:
        if cases := _stored_fields(suite, key):
            _write_fields(suite, key, cases, only=_ALWAYS_KEPT)


FINGERPRINTS = _Fingerprints("{tenant}/fingerprints/{suite}/{run}.json", version=1)
CASE_FIELDS = _CaseFields("{tenant}/case-fields/{suite}/{run}.json", version=1)


def write_run_inputs(
    suite: StoredSuite,
    key: str,
    fingerprints: Fingerprints,
    fields: Mapping[str, Mapping[str, bytes]],
    *,
    with_answers: bool,
) -> None:
    """A suite that records no answers keeps no questions either."""
    FINGERPRINTS.write(suite, msgspec.json.encode(fingerprints), key)
    _write_fields(suite, key, fields, only=None if with_answers else _ALWAYS_KEPT)


def read_fingerprints(suite: StoredSuite, key: str) -> Fingerprints | None:
    """None for a run that another program, or an earlier release, made."""
    try:
        return FINGERPRINTS.read(suite, Fingerprints, key)
    except Unreadable as refusal:
        fix = say(
            "Restore it from a backup. Or delete it, and then no edit to that run's cases or code will show."
        )
        raise Unreadable(refusal.message, fix, cause=refusal.cause) from None


def read_case_fields(suite: StoredSuite, key: str, case_ids: Collection[str]) -> dict[str, dict[str, object]]:
    cases = _stored_fields(suite, key)
    return {
        id: {name: msgspec.json.decode(raw) for name, raw in cases.get(id, {}).items()} for id in case_ids
    }


def variables_in(suite: StoredSuite, key: str) -> list[str]:
    kept = (fields["vars"] for fields in _stored_fields(suite, key).values() if "vars" in fields)
    decoded = (msgspec.json.decode(raw) for raw in kept)
    return list(dict.fromkeys(name for each in decoded if isinstance(each, dict) for name in each))


def _stored_fields(suite: StoredSuite, key: str) -> dict[str, dict[str, msgspec.Raw]]:
    found = CASE_FIELDS.read(suite, _Fields, key)
    return found.cases if found else {}


def _write_fields(
    suite: StoredSuite,
    key: str,
    cases: Mapping[str, Mapping[str, bytes | msgspec.Raw]],
    only: Collection[str] | None = None,
) -> None:
    kept = {
        case_id: {name: msgspec.Raw(value) for name, value in fields.items() if only is None or name in only}
        for case_id, fields in cases.items()
    }
    CASE_FIELDS.write(suite, msgspec.json.encode(_Fields(1, kept)), key)
