"""The one loop that makes a run: ask the cases, judge the answers, and decide whom to ask next."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple, Protocol

from digline.core.cases import Case, Response
from digline.core.document.run import CaseResult
from digline.core.scores import Scored, Scores, unasked
from digline.run.asking import Answers, Ask
from digline.run.concurrency import side_by_side
from digline.run.judging import Judge

# From the results so far, how many more answers each case needs. With none, the run is over.
Decide = Callable[[Mapping[str, CaseResult]], Mapping[str, int]]


class Questions(Protocol):
    """What the loop needs of a suite. The worker has no more of one, since it loads none."""

    @property
    def cases(self) -> Sequence[Case]: ...
    @property
    def samples(self) -> int: ...


class _Question(NamedTuple):
    case: Case
    answers: int
    later: bool


def measure(
    suite: Questions,
    ask: Ask,
    judge: Judge,
    decide: Decide | None = None,
    *,
    scores: Scores | None = None,
    jobs: int = 1,
    on_scored: Callable[[Scored], None] = lambda scored: None,
) -> Scores:
    """Ask and judge until `decide` wants nothing more. By default it wants the suite's declared samples.

    `scores` are those to go on from. `on_scored` is called in this thread, and stops the run by raising.
    """
    cases, scores = {case.id: case for case in suite.cases}, scores or Scores()
    decide = decide or partial(unasked, cases, suite.samples)

    def score(question: _Question) -> Scored:
        answers = _without_asking(question) or ask(question.case, question.answers)
        return judge(question.case, answers)._replace(later=question.later)

    while wanted := decide(scores.results):
        questions = []
        for id, count in wanted.items():
            later = id in scores.results
            questions += (
                [_Question(cases[id], 1, later)] * count if later else [_Question(cases[id], count, later)]
            )
        with closing(side_by_side(score, questions, jobs)) as each:
            for scored in each:
                scores.add(scored)
                on_scored(scored)
    return scores


def _without_asking(question: _Question) -> Answers | None:
    if question.case.suspended:
        return Answers()
    if fixed := question.case.calibration:
        return Answers([Response(fixed.output, fixed.input)] * question.answers)
    return None
