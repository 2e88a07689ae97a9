"""The terms in which every area tells an erasure what it holds, and is told what to erase."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from msgspec import structs

from digline.core.aggregates import split_grouped_name
from digline.core.document.run import Run
from digline.core.document.schema import CaseRecord
from digline.core.document.skimming import Skimmed
from digline.core.perimeter.erased_cases import asked_and_answered, marker_for, strike_case
from digline.core.perimeter.mentions import Mentions, text_digest
from digline.core.perimeter.person import NOBODY, Person
from digline.core.perimeter.projection import TokenKind
from digline.core.verdicts import restated

T = TypeVar("T")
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
    """What belongs to no case.

    A `reason` is what someone typed. A `record` is what a run noted down, such as a prompt or its metadata.
    What is `fixed` can only be reported, and what is `unread` only counted.
    """

    kind: Literal["reason", "group", "record", "fixed", "unread"]
    text: str


PersonalData = CaseData | TextData


@dataclass(frozen=True)
class Erasure:
    at: str
    by: str
    tokens: Mapping[str, str]  # of the cases to erase, by their ids
    mentions: Mentions  # finds and strikes their names in what people wrote
    groups: Mapping[str, str] = field(default_factory=dict)  # the new label of each that is erased
    receipt: str = ""
    person: Person = NOBODY
    struck: Collection[str] = ()  # the ids of other people's cases, which only lose the name
    records: Collection[str] = ()  # the digests of the records that lose it

    def record(self, value: T) -> T:
        """Without the name, if it was chosen."""
        is_chosen = self.records and text_digest(words_in(value)) in self.records
        return self.person.struck(value) if is_chosen else value

    def case(self, case: CaseRecord) -> CaseRecord:
        """Without the name, if it was chosen."""
        return strike_case(case, self.person) if case.case_id in self.struck else case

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
    yield from (
        TextData("unread", file.sha) for file in run.artifacts.values() if file.sha and file.text is None
    )
    files = ([path, file.text] for path, file in run.artifacts.items())
    of_aggregates = (verdict.score.metadata for verdict in run.aggregate)
    yield from map(
        record, (*files, run.metadata, run.target_config.values, run.judge_config.values, *of_aggregates)
    )
    for verdict in run.aggregate:
        yield record(verdict.reason)
        if group := split_grouped_name(verdict.name)[1]:
            yield TextData("group", group)
    names = {v.name for v in run.aggregate} | {v.assertion for case in cases for v in case.verdicts}
    yield from (TextData("fixed", split_grouped_name(name)[0]) for name in names)


def struck_head(run: Run, erasure: Erasure) -> Run:
    """A file keeps its digest, so that it counts as changed exactly when it did before."""
    files = {path: erasure.record([path, file.text]) for path, file in run.artifacts.items()}
    paths = dict(zip(files, erasure.person.struck(dict.fromkeys(files)), strict=True))
    paths |= {path: path for path, (new, _) in files.items() if new == path}
    return replace(
        run,
        artifacts={paths[p]: structs.replace(file, text=files[p][1]) for p, file in run.artifacts.items()},
        pinned=tuple(paths.get(path, path) for path in run.pinned),
        metadata=erasure.record(run.metadata),
        target_config=structs.replace(run.target_config, values=erasure.record(run.target_config.values)),
        judge_config=structs.replace(run.judge_config, values=erasure.record(run.judge_config.values)),
        aggregate=[
            restated(
                v, name=v.name, reason=erasure.record(v.reason), metadata=erasure.record(v.score.metadata)
            )
            for v in run.aggregate
        ],
    )


def record(value: object) -> TextData:
    return TextData("record", words_in(value))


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
