"""A case without anything of the person in it. Its scores stay, so history and counts still add up."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import msgspec
from msgspec import structs

from digline.core.aggregates import grouped_name, split_grouped_name
from digline.core.document.classification import TOKEN_PATTERN, crossing_metadata
from digline.core.document.json_text import json_line
from digline.core.document.parts import REDACTED, WITHHELD_RESPONSE, RecordedResponse
from digline.core.document.run import Run
from digline.core.document.schema import CaseRecord, VerdictRecord
from digline.core.document.skimming import Skimmed
from digline.core.perimeter.mentions import ERASED, Mentions
from digline.core.perimeter.person import Person
from digline.core.verdicts import MISNAMED, Verdict

R = TypeVar("R", bound=msgspec.Struct)

_MARKER = re.compile(f"erased:({TOKEN_PATTERN})")


def marker_for(token: str) -> str:
    """What stands for a case once it has been erased: its token, which now resolves to nothing."""
    return f"erased:{token}"


def erased_token(case_id: str) -> str | None:
    """The token of an erased case, and None for any other."""
    found = _MARKER.fullmatch(case_id)
    return found[1] if found else None


def erase_case(case: CaseRecord, marker: str) -> CaseRecord:
    return structs.replace(
        case,
        case_id=marker,
        verdicts=tuple(map(_scores_only, case.verdicts)),
        suspended_reason=ERASED if case.suspended else REDACTED,
        responses=(WITHHELD_RESPONSE,) * len(case.responses),
    )


def erase_cases(document: Skimmed, markers: Mapping[str, str], mentions: Mentions) -> Skimmed:
    """An aggregate's reason is free text too, and another program's may name a case."""
    head, cases = document
    aggregate = [replace(v, reason=ERASED) if mentions(v.reason) else v for v in head.aggregate]
    return Skimmed(
        replace(head, aggregate=aggregate),
        tuple(erase_case(case, markers[case.case_id]) if case.case_id in markers else case for case in cases),
    )


def strike_case(case: CaseRecord, person: Person) -> CaseRecord:
    """Someone else's case, which stays without the name."""

    def texts(record: R, *names: str) -> R:
        return structs.replace(record, **{name: person.struck(getattr(record, name)) for name in names})

    def verdict(each: VerdictRecord) -> VerdictRecord:
        had = msgspec.json.decode(json_line(each.metadata))
        metadata = each.metadata if (has := person.struck(had)) == had else has
        return structs.replace(texts(each, "reason"), metadata=metadata)

    def response(each: RecordedResponse) -> RecordedResponse:
        calls = each.tool_calls and tuple(texts(call, "arguments", "result") for call in each.tool_calls)
        return structs.replace(texts(each, "input", "output"), tool_calls=calls)

    return structs.replace(
        texts(case, "suspended_reason"),
        verdicts=tuple(map(verdict, case.verdicts)),
        responses=tuple(map(response, case.responses)),
    )


def label_for(token: str) -> str:
    """What stands for a group whose label was erased."""
    return f"[{ERASED}] {token[:6]}"


def is_erased_label(label: str | None) -> bool:
    return (label or "").startswith(label_for(""))


def erase_groups(run: Run, labels: Mapping[str, str]) -> Run:
    """Each measure keeps its identity, so that runs still pair."""

    def relabelled(verdict: Verdict) -> Verdict:
        family, group = split_grouped_name(verdict.name)
        if group is None or group not in labels:
            return verdict
        return replace(verdict, score=replace(verdict.score, name=grouped_name(family, labels[group])))

    return replace(run, aggregate=list(map(relabelled, run.aggregate))) if labels else run


def asked_and_answered(case: CaseRecord) -> list[str]:
    """With the reasons, which quote an answer even where none was recorded."""
    reasons = [verdict.reason for verdict in case.verdicts]
    return [*exchanged(case.responses), *([case.suspended_reason] if case.suspended else ()), *reasons]


def exchanged(responses: Iterable[RecordedResponse]) -> Iterator[str]:
    for response in responses:
        yield from filter(None, (response.input, response.output))
        for call in response.tool_calls or ():
            yield from filter(None, (call.arguments, call.result))


def _scores_only(verdict: VerdictRecord) -> VerdictRecord:
    found = msgspec.json.decode(json_line(verdict.metadata))  # a skimmed one is still JSON
    metadata = found if isinstance(found, dict) else {}
    misnamed = {MISNAMED: True} if verdict.status == "error" and metadata.get(MISNAMED) is True else {}
    return structs.replace(verdict, reason=ERASED, metadata=crossing_metadata(metadata) | misnamed)
