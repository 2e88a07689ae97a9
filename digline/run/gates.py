"""What each gate plugs into the loop."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from digline.core.answers import with_note
from digline.core.cases import Case
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.deciding import AskAgain
from digline.core.policy import Policy
from digline.core.scores import Scored
from digline.core.verdicts import GROUPS, RETRIED
from digline.run.asking import Answers, Ask, ask_target
from digline.run.judging import Judge, judge_answers
from digline.run.loop import Decide, Questions
from digline.run.patience import Patience
from digline.run.suite import Suite


class Steps(NamedTuple):
    ask: Ask
    judge: Judge
    decide: Decide | None


def steps_for(
    suite: Suite,
    call: Callable[[Case], object],
    policy: Policy,
    baseline: Run | None,
    *,
    settled: Iterable[CaseResult] = (),
    patience: Patience | None = None,
) -> Steps:
    """The rules make no extra call. The evidence gate repeats one that failed, and asks again in doubt."""
    patience = (patience or Patience()) if policy.gate == "evidence" else None
    ask = partial(ask_target, call, patience=patience)
    return Steps(ask, judge_for(suite, patience), decide_for(suite, policy, baseline, settled))


def decide_for(
    suite: Questions, policy: Policy, baseline: Run | None, settled: Iterable[CaseResult] = ()
) -> Decide | None:
    if policy.gate == "rules" or baseline is None:
        return None
    return AskAgain([case.id for case in suite.cases], suite.samples, baseline, policy, settled)


def judge_for(suite: Suite, patience: Patience | None) -> Judge:
    """With `patience` it is the evidence gate's, which also notes what that gate reads of a case."""
    if patience is None:
        return partial(judge_answers, suite)
    groups = _numbered_groups(suite)

    def judge(case: Case, answers: Answers) -> Scored:
        scored = judge_answers(suite, case, answers, patience=patience)
        if not (case.ordinary and scored.result.verdicts):
            return scored
        result = with_note(scored.result, GROUPS, groups[case.id])
        return scored._replace(
            result=with_note(result, RETRIED, [answers.retried]) if answers.retried else result
        )

    return judge


def _numbered_groups(suite: Suite) -> dict[str, list[int]]:
    """A document names no group and no label, so each gets a number. Labels matter only to aggregates."""
    groups: dict[str | None, int] = {None: 0}
    labels: dict[str | None, int] = {None: 0}
    return {
        case.id: [
            groups.setdefault(case.group, len(groups)),
            *([labels.setdefault(case.label, len(labels))] if suite.run_assertions else ()),
        ]
        for case in suite.cases
    }
