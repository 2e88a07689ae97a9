"""Making a run in the sandboxes: the requested commit answers, and the approved commit's checks score."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from digline.core.cases import Case
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.policy import Policy
from digline.core.requests import Failed
from digline.core.scores import Scored, Scores
from digline.core.withholding import Copies
from digline.host.worker.inside.messages import Answered, Declared
from digline.host.worker.parties import Application, Checks
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.run.asking import Answers
from digline.run.concurrency import side_by_side
from digline.run.extending import decide_on, scores_of
from digline.run.gates import decide_for
from digline.run.loop import measure

_ERRORS = say(
    "Some checks could not be judged. Mind that the sandbox has only the services and the env "
    "that the worker's configuration lists. The first error was:"
)


class Commit(NamedTuple):
    id: str
    trust: Trust


class Plan(NamedTuple):
    """What is to be asked, and how it is decided whom to ask again."""

    cases: Sequence[Case]
    copies: Copies
    policy: Policy
    baseline: Run | None = None


class Measured(NamedTuple):
    run: Run
    scores: Scores
    declared: Declared  # by the checks that scored it


class _Questions(NamedTuple):
    cases: Sequence[Case]
    samples: int


class Measuring:
    """Both sandboxes load and start at once, and neither has a case until both are ready."""

    def __init__(self, stages: Stages, plan: Plan, tested: Commit, checks: Commit) -> None:
        self._stages, self._plan, self._tested = stages, plan, tested
        try:
            self._checks = Checks(stages, *checks)
        except Failed as failed:
            is_own = checks.id == tested.id and checks.trust is not Trust.APPROVED
            raise failed if is_own else Failed(failed.failure.cause, "checks", failed.log) from None
        self._application = Application(stages, *tested)
        self.rules_moved = self._application.declared.digest != self._checks.declared.digest
        self._questions = _Questions(plan.cases, self._checks.declared.samples)
        self._answers: defaultdict[str, list[Answers]] = defaultdict(list)

    def new_run(self, created_at: str, on_case: Callable[[], None] = lambda: None) -> Measured:
        def judge(case: Case, answers: Answers) -> Scored:
            if self.rules_moved:
                self._answers[case.id].append(answers)
            return self._checks.judge(case, answers)

        self._begin()
        scores = measure(
            self._questions,
            self._application.ask,
            judge,
            decide_for(self._questions, self._plan.policy, self._plan.baseline),
            jobs=self._application.jobs,
            on_scored=lambda scored: None if scored.later else on_case(),
        )
        self.answered: Answered = self._application.finish()
        measured = self._finish(self._checks, scores, created_at)
        self._application.close()
        if reasons := [verdict.reason for verdict in measured.run.verdicts() if verdict.errored]:
            self._stages.log += f"{_ERRORS}\n{reasons[0]}\n"
        return measured

    def by_own_checks(self, created_at: str) -> Measured:
        """The same answers, as the tested commit's checks score them. Its application has ended by now."""
        checks, scores = Checks(self._stages, *self._tested), Scores()
        checks.begin(self._plan.cases, patient=self._plan.policy.gate == "evidence")

        def judge(case: Case) -> list[Scored]:
            each = enumerate(self._answers[case.id])
            return [checks.judge(case, answers)._replace(later=n > 0) for n, answers in each]

        for of_case in side_by_side(judge, self._plan.cases, checks.jobs):
            for scored in of_case:
                scores.add(scored)
        return self._finish(checks, scores, created_at)

    def later_answers(self, run: Run) -> Scores:
        """For a finished run: those that settle its doubts or, without a baseline, those of its record."""
        cases, _, policy, baseline = self._plan
        decide = decide_for(self._questions, policy, baseline, run.results)
        decide = decide_on(decide, cases, self._checks.identities, run, to_record=baseline is None)
        self._begin()
        steps = self._application.ask, self._checks.judge, decide
        return measure(self._questions, *steps, scores=scores_of(run), jobs=self._application.jobs)

    def _begin(self) -> None:
        cases, copies, policy, _ = self._plan
        self._checks.begin(cases, patient=policy.gate == "evidence")
        self._application.begin(cases, copies, self._checks.declared.files, patient=policy.gate == "evidence")

    def _finish(self, checks: Checks, scores: Scores, created_at: str) -> Measured:
        run = checks.finish(scores, self.answered, commit=self._tested.id, created_at=created_at)
        checks.close()
        return Measured(run, scores, checks.declared)
