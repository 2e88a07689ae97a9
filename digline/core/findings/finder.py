"""Sorting a run's worse cases into findings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from digline.core.answers import scores_of
from digline.core.comparison.deltas import Comparison
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import CaseResult, Run
from digline.core.findings.finding import CROWD, MOST_FINDINGS, Example, Finding, FullFinding, Kind, Shared
from digline.core.findings.kinds import Wrong, kind_of
from digline.core.findings.labels import Labels
from digline.core.findings.traits import Question, setting_apart, traits_of, with_wider, words_of
from digline.core.scores import Passages
from digline.core.verdicts import Verdict

_FALSE_TRAITS = 0.04  # of reports, where the worse cases have nothing in common
_QUOTED = 600  # characters of an example
_RARE = 0.1  # a word that more of the other questions have says little


class Records(NamedTuple):
    """What is stored beside a run, and what the approved run answered. Any of it may be empty."""

    fields: Mapping[str, Mapping[str, Any]]
    settings: Mapping[str, Mapping[str, str]]  # of each check, by its identity
    approved: Mapping[str, Sequence[RecordedResponse]]
    passages: Callable[[Collection[str]], tuple[Mapping[str, Passages], Mapping[str, Passages]]]
    added: Collection[str] = ()  # the cases that the approved commit answered only after its approval


def wrong_cases(run: Run, comparison: Comparison | None) -> dict[str, list[Verdict]]:
    """The checks on which each case got worse, or without a baseline, those that it fails."""
    found: dict[str, list[Verdict]] = {case.case_id: [] for case in run.results if case.error_kind}
    if comparison is None:
        failing = (
            (c.case_id, [v for v in c.verdicts if v.status == "fail"]) for c in run.results if c.ordinary
        )
        return found | {id: verdicts for id, verdicts in failing if verdicts}
    for delta in comparison.regressed:
        if delta.scope == "case" and delta.baseline and not delta.canary:
            found.setdefault(delta.case_id, []).append(delta.baseline)
    return found


class _Sketch(NamedTuple):
    told: Finding
    traits: list[Shared]
    having: dict[str, set[str]]  # the traits of each case that could have got worse


class Finder:
    def __init__(
        self, run: Run, baseline: Run | None, wrong: Mapping[str, Sequence[Verdict]], records: Records
    ) -> None:
        self._cases = {case.case_id: case for case in run.results if case.verdicts}
        self._baseline = {case.case_id: case for case in baseline.results} if baseline else {}
        self._checks, self._records = {id: each for id, each in wrong.items() if id in self._cases}, records
        self._labels = Labels({id: fields.get("expected") for id, fields in records.fields.items()})
        self._passages = records.passages(self._checks)
        self._wrong = {id: self._wrong_case(id) for id in self._checks}

    def told(self) -> list[Finding]:
        """The findings in fixed words alone, which is less work."""
        return [self._sketch(*group).told for group in self._groups()]

    def findings(self) -> list[FullFinding]:
        return [self._finding(*group) for group in self._groups()]

    def _groups(self) -> list[tuple[Kind, list[str], float]]:
        """The cases of each kind, the largest first, with its share of the false traits."""
        by_kind: dict[Kind, list[str]] = defaultdict(list)
        for id, case in sorted(self._wrong.items()):
            by_kind[kind_of(case)].append(id)
        largest = sorted(by_kind.items(), key=lambda item: (-len(item[1]), item[0]))[:MOST_FINDINGS]
        return [(kind, ids, _FALSE_TRAITS / len(largest)) for kind, ids in largest]

    def _sketch(self, kind: Kind, ids: list[str], level: float) -> _Sketch:
        verdicts = [verdict for id in ids for verdict in self._checks[id]]
        pool = self._could_fall({verdict.assertion_id for verdict in verdicts}, ids) if len(ids) > 1 else ids
        having = {id: self._traits[id] if len(ids) > 1 else set() for id in pool}
        traits = setting_apart(having, ids, level)
        told = setting_apart(having, ids, level, crowd=CROWD, only=with_wider(traits)) if traits else []
        checks = tuple(sorted({verdict.name for verdict in verdicts}))
        return _Sketch(Finding(kind, len(ids), checks, tuple(trait.what for trait in told)), traits, having)

    def _finding(self, kind: Kind, ids: list[str], level: float) -> FullFinding:
        told, traits, having = self._sketch(kind, ids, level)
        alike = {id for id, own in having.items() if all(trait.what in own for trait in traits)}
        found = FullFinding(
            told,
            tuple(ids),
            tuple(traits),
            tuple(self._shared_words(list(having), ids, level, alike)),
            self._phrase(kind, ids),
            example=self._example([id for id in ids if id in alike] or ids),
            left_out=len(self._questions) - len(having),
        )
        if kind != "label":
            return found
        before = _first_answers(self._records.approved)
        now = _first_answers({id: case.responses for id, case in self._cases.items()})
        return msgspec.structs.replace(
            found,
            lost_labels=self._labels.lost(before.values(), now.values()),
            confusions=self._labels.confusions(before, now),
        )

    def _could_fall(self, checks: Collection[str], ids: Collection[str]) -> list[str]:
        """A case that always failed those checks cannot get worse on them."""
        own = set(ids)
        return [
            id for id in self._questions if id in own or not _always_failed(self._baseline.get(id), checks)
        ]

    def _shared_words(self, pool: list[str], ids: list[str], level: float, alike: set[str]) -> list[Shared]:
        """Beyond what the traits explain, since a long question has more of every word."""
        if len(ids) < 3:
            return []
        found = setting_apart(
            {id: self._words[id] for id in pool}, ids, level, among=alike, order=_longest_first
        )
        return [word for word in found if word.others <= _RARE * word.all_others]

    def _phrase(self, kind: Kind, ids: Sequence[str]) -> str:
        if kind not in ("phrase_missing", "phrase_forbidden"):
            return ""
        cases = (self._wrong[id] for id in ids)
        counts = Counter(
            p for case in cases for p in {*(case.missing if kind == "phrase_missing" else case.said)}
        )
        return next(
            (p for p, n in sorted(counts.items()) if 2 * n > len(ids) and n == max(counts.values())), ""
        )

    def _example(self, ids: Sequence[str]) -> Example:
        """One with both answers, and a short question."""
        id = min(ids, key=lambda id: (self._wrong[id].before is None, len(self._questions[id].text)))
        answers = (self._wrong[id].before, self._wrong[id].after)
        before, after = (_cut(each.output or "") if each else None for each in answers)
        return Example(id, _cut(self._questions[id].text), before, after)

    def _wrong_case(self, id: str) -> Wrong:
        case, fields = self._cases[id], self._records.fields.get(id, {})
        identities = {verdict.assertion_id for verdict in self._checks[id]}
        checks = [_Check.of(self._records.settings.get(identity, {})) for identity in sorted(identities)]
        types = {check.type for check in checks}
        had, has = ({text for each in side.get(id, ()) for text in each} for side in self._passages)
        phrases = fields if "Says" in types else {}
        has_lists = phrases.get("must_say") or phrases.get("must_not_say")
        before = chosen_answer(max, self._records.approved.get(id, ()), self._baseline.get(id), identities)
        after = chosen_answer(min, case.responses, case, identities)
        return Wrong(
            types,
            before,
            after,
            call_failed=case.error_kind is not None,
            is_judged=any(verdict.judged for verdict in self._checks[id]),
            wants_label=self._wants_label(fields.get("expected"), before, after),
            passage_lost=bool(had - has),
            required=[
                *_texts(phrases.get("must_say" if has_lists else "expected")),
                *_needles(checks, "Contains"),
            ],
            forbidden=[*_texts(phrases.get("must_not_say")), *_needles(checks, "NotContains")],
        )

    def _wants_label(self, expected: object, *answers: RecordedResponse | None) -> bool:
        """Short phrases that are looked for in whole sentences are no labels."""
        is_label = isinstance(expected, str) and self._labels.of(expected)
        return bool(is_label) and any(not each or self._labels.of(each.output or "") for each in answers)

    @cached_property
    def _questions(self) -> dict[str, Question]:
        found, approved, added = {}, self._records.approved, self._records.added
        for id, case in self._cases.items():
            if id in self._wrong or case.ordinary:
                fields = self._records.fields.get(id, {})
                asked = _asked_in(fields)
                asked = asked or next((each.input for each in case.responses if each.input), "")
                found[id] = Question(asked, fields, bool(approved) and (id not in approved or id in added))
        return found

    @cached_property
    def _traits(self) -> dict[str, set[str]]:
        return traits_of(self._questions)

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        return words_of(self._questions)


class _Check(NamedTuple):
    type: str
    needle: str

    @classmethod
    def of(cls, settings: Mapping[str, str]) -> "_Check":
        """Of the innermost check, where one repeats another."""
        own = {name.rpartition(".")[2]: settings[name] for name in sorted(settings, key=len)}
        with suppress(msgspec.DecodeError):  # a long setting is kept only in part
            return cls(own.get("type", ""), msgspec.json.decode(own.get("needle", '""'), type=str))
        return cls(own.get("type", ""), "")


def _longest_first(word: str) -> tuple[int, str]:
    """Of words that the same questions have, "transfer" says more than "from"."""
    return -len(word), word


def _needles(checks: Sequence[_Check], type: str) -> list[str]:
    return [check.needle for check in checks if check.type == type and check.needle]


def chosen_answer(
    pick: Callable[..., int],
    responses: Sequence[RecordedResponse],
    case: CaseResult | None,
    checks: Collection[str],
) -> RecordedResponse | None:
    """The answer that those checks scored highest, or lowest."""
    series = [scores_of(v) for v in case.verdicts if v.assertion_id in checks] if case else []
    recorded = [n for n, each in enumerate(responses) if each.output is not None]
    if not recorded:
        return None
    return responses[pick(recorded, key=lambda n: sum(each[n] for each in series if n < len(each)))]


def _always_failed(case: CaseResult | None, checks: Collection[str]) -> bool:
    verdicts = [each for each in case.verdicts if each.assertion_id in checks] if case else []
    if not verdicts or verdicts[0].passed:
        return False
    return not any(each.passed or any(scores_of(each)) for each in verdicts)


def _first_answers(responses: Mapping[str, Sequence[RecordedResponse]]) -> dict[str, str]:
    return {id: text for id, each in responses.items() if each and (text := each[0].output) is not None}


def _asked_in(fields: Mapping[str, Any]) -> str:
    """Each text once. A file's column of answers is a variable too, and asks nothing."""
    texts = dict.fromkeys([*_texts(fields.get("vars")), *_texts(fields.get("turns"))])
    return " ".join([text for text in texts if text != fields.get("expected")] or texts)


def _texts(value: object) -> list[str]:
    if type(value) is str:
        return [value] if value else []
    if isinstance(value, (dict, list)):
        return [
            text for each in (value.values() if isinstance(value, dict) else value) for text in _texts(each)
        ]
    return [] if value is None else [str(value)]


def _cut(text: str) -> str:
    """From the middle, since an answer's end may be what is wrong."""
    half = _QUOTED // 2
    return text if len(text) <= _QUOTED else f"{text[:half]} […] {text[-half:]}"
