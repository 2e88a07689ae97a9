"""What a run gathers as its cases are asked and judged."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from digline.core.document.parts import CallTotals
from digline.core.document.run import CaseResult
from digline.core.verdicts import JUDGEMENTS, LATER_SCORES, Verdict

Passages = Sequence[Sequence[str]]  # what the application retrieved, for each recorded answer of a case


class Scored(NamedTuple):
    """A case's declared samples, judged. Or with `later`, one more answer to a case that has those."""

    result: CaseResult
    on_target: CallTotals | None = None
    on_judges: CallTotals | None = None
    passages: Passages = ()
    later: bool = False
    whole: Any = None  # the answers as JSON, where other checks are to score them too


class Scores:
    """Each case's result so far, and all that was spent, also on results that were dropped."""

    def __init__(self, earlier: Iterable[Scored] = ()) -> None:
        self.results: dict[str, CaseResult] = {}
        self.passages: dict[str, Passages] = {}
        self.whole: dict[str, list[Any]] = {}
        self.on_target: list[CallTotals] = []
        self.on_judges: list[CallTotals] = []
        for scored in earlier:
            self.add(scored)

    def add(self, scored: Scored) -> None:
        result, passages, case_id = scored.result, scored.passages, scored.result.case_id
        if scored.later:
            first = self.results[case_id]
            passages = [*self.passages.get(case_id, [()] * len(first.responses)), *passages]
            result = _extended(first, result)
        self.results[case_id] = result
        if scored.whole is not None:
            self.whole.setdefault(case_id, []).append(scored.whole)
        if any(passages):
            self.passages[case_id] = passages
        else:
            self.passages.pop(case_id, None)
        self.on_target += [scored.on_target] if scored.on_target else []
        self.on_judges += [scored.on_judges] if scored.on_judges else []

    def keep_only(self, case_ids: Iterable[str]) -> None:
        self.results = {id: self.results[id] for id in case_ids}
        self.passages = {id: each for id, each in self.passages.items() if id in self.results}


def unasked(case_ids: Iterable[str], samples: int, results: Mapping[str, CaseResult]) -> dict[str, int]:
    """Decide to ask each case for its declared samples, and for nothing more."""
    return {case_id: samples for case_id in case_ids if case_id not in results}


def _extended(first: CaseResult, later: CaseResult) -> CaseResult:
    """A later answer is asked for because of the first ones, so it moves no verdict's score or status."""
    # By identity: a resumed suite may list its checks in another order.
    waiting = sorted(later.verdicts, key=lambda verdict: verdict.assertion_id)
    places = sorted(range(len(first.verdicts)), key=lambda place: first.verdicts[place].assertion_id)
    verdicts = list(first.verdicts)
    for place, verdict in zip(places, waiting, strict=True):
        verdicts[place] = _with_later_score(verdicts[place], verdict)
    return replace(first, verdicts=verdicts, responses=(*first.responses, *later.responses))


def _with_later_score(verdict: Verdict, later: Verdict) -> Verdict:
    metadata = dict(verdict.score.metadata)
    metadata[LATER_SCORES] = [*metadata.get(LATER_SCORES, ()), later.score.score]
    # The rules do not say that a repeated judge's samples are of one answer.
    if JUDGEMENTS in later.score.metadata and verdict.score.samples and not verdict.score.sample_means:
        metadata[JUDGEMENTS] = True
    return structs.replace(verdict, score=structs.replace(verdict.score, metadata=metadata))
