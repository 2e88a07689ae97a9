"""The terms in which every area tells an erasure what it holds, and is told what to erase."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from digline.core.aggregates import split_grouped_name
from digline.core.document.schema import CaseRecord
from digline.core.document.skimming import Skimmed
from digline.core.perimeter.erased_cases import asked_and_answered, marker_for
from digline.core.perimeter.mentions import Mentions
from digline.core.perimeter.projection import TokenKind

Name = tuple[TokenKind, str]  # a row of the name table


class CaseData(NamedTuple):
    """One copy of a case. It is found by its id and `texts`, and goes with its `details` and `group`."""

    case_id: str
    texts: Sequence[str] = ()
    details: Sequence[object] = ()  # data, or JSON text
    group: str | None = None
    runs: int = 0
    answers: int = 0
    asked: bool = False  # whether `texts` have its question


class TextData(NamedTuple):
    """What belongs to no case. A `reason` loses the erased names, and the other kinds are only reported."""

    kind: Literal["reason", "group", "artifact", "run_details"]
    text: str
    label: str = ""  # an artifact's path, or a run's key


PersonalData = CaseData | TextData


@dataclass(frozen=True)
class Erasure:
    at: str
    by: str
    tokens: Mapping[str, str]  # of the cases to erase, by their ids
    mentions: Mentions  # finds and strikes their names in what people wrote
    groups: Mapping[str, str] = field(default_factory=dict)  # the new label of each that is erased
    receipt: str = ""

    @cached_property
    def markers(self) -> dict[str, str]:
        """What stands in each id's place."""
        return {case_id: marker_for(token) for case_id, token in self.tokens.items()}


def case_data(case: CaseRecord) -> CaseData:
    return CaseData(
        case.case_id,
        asked_and_answered(case),
        [verdict.metadata for verdict in case.verdicts],
        runs=1,
        answers=sum(not response.withheld for response in case.responses),
        asked=any(response.input for response in case.responses),
    )


def data_in(document: Skimmed) -> Iterator[PersonalData]:
    run, cases = document
    yield from map(case_data, cases)
    for path, file in run.artifacts.items():
        yield TextData("artifact", f"{path}\n{file.text or ''}", path)
    for verdict in run.aggregate:
        if group := split_grouped_name(verdict.name)[1]:
            yield TextData("group", group)
    names = {v.name for v in run.aggregate} | {v.assertion for case in cases for v in case.verdicts}
    checks = sorted({split_grouped_name(name)[0] for name in names})
    of_aggregates = [verdict.score.metadata for verdict in run.aggregate]
    details = [run.metadata, run.target_config.values, run.judge_config.values, checks, of_aggregates]
    yield TextData("run_details", words_in(details), run.key)


def words_in(value: object, *, keys: bool = True) -> str:
    """The values of nested data, and its keys, one to a line."""
    match value:
        case str():
            return value
        case dict():
            return words_in([*(value if keys else ()), *value.values()], keys=keys)
        case list() | tuple():
            return "\n".join(words_in(each, keys=keys) for each in value)
    return "" if value is None or isinstance(value, float) else str(value)
