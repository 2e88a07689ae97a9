"""What a suite needs of a case, as far as its stored cases and its newest run show."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from digline.cases.columns import is_answer, list_named
from digline.core.cases import Case
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.cases.drafts import question_of
from digline.store.base.layout import StoredSuite
from digline.store.cache.disk import CacheEntry, Parts
from digline.store.cases.queries import reading_cases
from digline.store.erasure.guards import consistent_read
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, keys_to_list, read_run

_NO_SUCH_KEY = re.compile(r"the target raised KeyError: '(\w{1,64})'")


class Needs(NamedTuple):
    """`inputs` are the variables that ask something. Every case has the `required` ones.

    With `label`, the newest run had measures. With `runs_these`, it ran the stored cases.
    `missed` is a key that its target looked for in vain, and that every case that it answered has.
    """

    inputs: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    label: bool = False
    runs_these: bool = False
    missed: str = ""

    def lacked_by(self, case: Case) -> list[str]:
        return (
            []
            if case.turns or case.calibration
            else [each for each in self.required if each not in case.vars]
        )

    def require_labels(self, cases: Iterable[Case | None]) -> None:
        for case in cases if self.label else ():
            if case and case.ordinary and case.label is None:
                raise Refusal(
                    say(
                        "This suite counts positive and negative cases, and this one is neither: {case}",
                        case=(question_of(case) or case.id)[:80],
                    ),
                    say("Say which it is. In a file, that takes a column named label."),
                )


def needs_of(stored: StoredSuite) -> Needs:
    """With no case stored yet, the inputs are those of the newest run, if it kept them."""
    with consistent_read(stored):
        of_run = unless_refused(partial(_of_newest_run, stored), []) or Needs()
        with reading_cases(stored) as present:
            tally, size = present.tally("variable"), present.size().cases
    if not size:
        return of_run
    asking = {name: n for name, n in tally.items() if not (is_answer(name) or list_named(name))}
    return of_run._replace(
        inputs=tuple(asking), required=tuple(name for name in asking if asking[name] == size)
    )


def _of_newest_run(stored: StoredSuite) -> Needs | None:
    for key in keys_to_list(stored)[:1]:
        entry = CacheEntry(stored, ("needs", key), RUNS.file(stored, key), partial(_shown_by, stored, key))
        return entry.required("needs", Needs)
    return None


def _shown_by(stored: StoredSuite, key: str) -> Parts:
    run = read_run(stored, key)
    kept = [  # a case that could not be asked may have lacked the very input that is needed
        own
        for fields in RunDetails(stored, key)
        .fields([c.case_id for c in run.results if not c.error_kind])
        .values()
        if isinstance(own := fields.get("vars"), dict)
    ]
    names = dict.fromkeys(name for own in kept for name in own if not (is_answer(name) or list_named(name)))
    required = tuple(name for name in names if all(name in own for own in kept))
    info, has_measures = RunDetails(stored, key).info(), bool(run.aggregate)
    yield (
        "needs",
        Needs(tuple(names), required, has_measures, bool(info and info.cases_version), _missed(run, kept)),
    )


def _missed(run: Run, answered: Sequence[Mapping[str, object]]) -> str:
    """If no answered case's variables are on record, it has to be most cases' fault."""
    asked = [case for case in run.results if case.verdicts]
    found = (_NO_SUCH_KEY.fullmatch(case.verdicts[0].reason) for case in asked if case.error_kind)
    for key, n in Counter(each[1] for each in found if each).most_common(1):
        if all(key in each for each in answered) if answered else 2 * n > len(asked):
            return key
    return ""
