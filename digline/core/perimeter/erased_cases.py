"""A case without anything of the person in it. Its scores stay, so history and counts still add up."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from digline.core.aggregates import grouped_name, split_grouped_name
from digline.core.document.classification import TOKEN_PATTERN, crossing_metadata
from digline.core.document.parts import WITHHELD_RESPONSE
from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.mentions import ERASED, Mentions
from digline.core.verdicts import MISNAMED, Verdict

_MARKER = re.compile(f"erased:({TOKEN_PATTERN})")


def marker_for(token: str) -> str:
    """What stands for a case once it has been erased: its token, which now resolves to nothing."""
    return f"erased:{token}"


def erased_token(case_id: str) -> str | None:
    """The token of an erased case, and None for any other."""
    found = _MARKER.fullmatch(case_id)
    return found[1] if found else None


# Gives an erased case's marker for its id, and None for any other.
Markers = Callable[[str], str | None]


def erase_case(case: CaseResult, marker: str) -> CaseResult:
    return replace(
        case,
        case_id=marker,
        verdicts=[_scores_only(verdict) for verdict in case.verdicts],
        suspended=case.suspended and ERASED,
        responses=[WITHHELD_RESPONSE] * len(case.responses),
    )


def erase_cases(run: Run, markers: Markers, mentions: Mentions) -> Run:
    """An aggregate's reason is free text too, and another program's may name a case."""
    results = [erase_case(case, m) if (m := markers(case.case_id)) else case for case in run.results]
    aggregate = [replace(v, reason=ERASED) if mentions(v.reason) else v for v in run.aggregate]
    return replace(run, results=results, aggregate=aggregate)


def label_for(token: str) -> str:
    """What stands for a group whose label was erased."""
    return f"[{ERASED}] {token[:6]}"


def erase_groups(run: Run, labels: Mapping[str, str]) -> Run:
    """Each measure keeps its identity, so that runs still pair."""

    def relabelled(verdict: Verdict) -> Verdict:
        family, group = split_grouped_name(verdict.name)
        if group is None or group not in labels:
            return verdict
        return replace(verdict, score=replace(verdict.score, name=grouped_name(family, labels[group])))

    return replace(run, aggregate=list(map(relabelled, run.aggregate))) if labels else run


def asked_and_answered(case: CaseResult) -> Iterator[str]:
    """With the reasons, which quote an answer even where none was recorded."""
    yield from filter(None, (case.suspended, *(verdict.reason for verdict in case.verdicts)))
    yield from exchanged(case)


def exchanged(case: CaseResult) -> Iterator[str]:
    for response in case.responses:
        yield from filter(None, (response.input, response.output))
        for call in response.tool_calls or ():
            yield from filter(None, (call.arguments, call.result))


def _scores_only(verdict: Verdict) -> Verdict:
    metadata = crossing_metadata(verdict.score.metadata) | (
        {MISNAMED: True} if verdict.marked(MISNAMED) else {}
    )
    return replace(verdict, reason=ERASED, score=replace(verdict.score, metadata=metadata))
