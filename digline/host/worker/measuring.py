"""Making a run in the sandboxes: the requested commit answers, and the approved commit's checks score."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from digline.core.cases import Case
from digline.core.document.run import CaseResult, Run
from digline.core.phrases import say
from digline.core.policy import Policy
from digline.core.requests import Failed
from digline.core.scores import Scored, Scores
from digline.core.withholding import Copies
from digline.host.worker.inside.messages import Answered, Declared, Given
from digline.host.worker.parties import Application, Checks
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.run.asking import Answers
from digline.run.concurrency import side_by_side
from digline.run.gates import decide_for
from digline.run.loop import Decide, measure

_OWN_CHECKS = "own checks"
_ERRORS = say(
    "Some checks could not be judged. Mind that the sandbox has only the services and the env "
    "that the worker's configuration lists. The first error was:"
)


class Commit(NamedTuple):
    id: str
    trust: Trust


class Plan(NamedTuple):
    """What is to be asked, and by which gate."""

    cases: Sequence[Case]
    copies: Copies
    policy: Policy


class Measured(NamedTuple):
    run: Run
    scores: Scores
    declared: Declared  # by the checks that scored it


class _Questions(NamedTuple):
    cases: Sequence[Case]
    samples: int


class Measuring:
    """Asks commits, one at a time, and has one commit's checks score them all.

    The tested commit and the checks load and start at once, and neither has a case until both are ready.
    `parts` has the scores that are not the run's own: each control's by its commit, and those of the tested
    commit's checks. `on_scored` is told of each answer, with its part's name if it has one.
    """

    def __init__(self, stages: Stages, plan: Plan, tested: Commit, checks: Commit) -> None:
        self.stages, self.plan, self.tested = stages, plan, tested
        try:
            self.checks = Checks(stages, *checks)
        except Failed as failed:
            is_own = checks.id == tested.id and checks.trust is not Trust.APPROVED
            raise failed if is_own else Failed(failed.failure.cause, "checks", failed.log) from None
        self._application: Application | None = Application(stages, *tested)
        self.own_rules = self._application.declared  # before it had a case
        self.rules_moved = self.own_rules.digest != self.checks.declared.digest
        self.on_scored: Callable[[Scored, str], None] = lambda scored, part: None
        self.parts: defaultdict[str, Scores] = defaultdict(Scores)
        self._patient, self._jobs = plan.policy.gate == "evidence", self._application.jobs
        self._answered: Answered | None = None
        self._switching, self._has_begun = threading.Lock(), False

    def ask(self, decide: Decide | None, scores: Scores) -> Scores:
        """Drive the loop for the tested commit."""
        return self._measure(decide, scores, self.tested, "")

    def ask_control(self, decide: Decide | None, control: Commit) -> Scores:
        """The same for a control, from what it has answered so far. It is started only if asked."""
        return self._measure(decide, self.parts[control.id], control, control.id)

    def gate(
        self, reference: Run | None, settled: Iterable[CaseResult] = (), among: Collection[str] | None = None
    ) -> Decide | None:
        """The policy's `decide`, for all the cases or some."""
        cases = [case for case in self.plan.cases if among is None or case.id in among]
        return decide_for(
            _Questions(cases, self.checks.declared.samples), self.plan.policy, reference, settled
        )

    @property
    def answered(self) -> Answered:
        """It is known once the tested commit's application has been closed."""
        assert self._answered
        return self._answered

    def finish(self, scores: Scores, created_at: str) -> Measured:
        self._begin()
        self.close_application()
        measured = self._run_of(self.checks, scores, created_at)
        if reasons := [verdict.reason for verdict in measured.run.verdicts() if verdict.errored]:
            self.stages.log += f"{_ERRORS}\n{reasons[0]}\n"
        return measured

    def by_own_checks(self, answered: Scores, carried: Mapping[str, Scored], created_at: str) -> Measured:
        """The same answers, as the tested commit's checks score them. Its application has ended by now.

        `carried` has their scores for the answers of an earlier run.
        """
        checks, scores = Checks(self.stages, *self.tested), self.parts[_OWN_CHECKS]
        checks.begin(self.plan.cases, patient=self._patient)

        def judge(case: Case) -> list[Scored]:
            is_carried, done = case.id in carried, len(scores.whole.get(case.id, ()))
            found = [carried[case.id]] if is_carried and case.id not in scores.results else []
            for n, whole in enumerate(answered.whole.get(case.id, [])[done:], done):
                scored = checks.judge(case, msgspec.convert(whole, Given).answers())
                found.append(scored._replace(later=is_carried or n > 0, whole=whole))
            return found

        for of_case in side_by_side(judge, self.plan.cases, checks.jobs):
            for scored in of_case:
                scores.add(scored)
                self.on_scored(scored, _OWN_CHECKS)
        return self._run_of(checks, scores, created_at)

    def close_application(self) -> None:
        application, self._application = self._application, None
        if application and application.commit == self.tested.id:
            self._answered = self._answered or application.finish()
        if application:
            application.close(at_once=application.commit != self.tested.id)

    def _measure(self, decide: Decide | None, scores: Scores, commit: Commit, part: str) -> Scores:
        self._begin()

        def judge(case: Case, answers: Answers) -> Scored:
            scored = self.checks.judge(case, answers)
            is_needed = self.rules_moved and not part
            return scored._replace(whole=msgspec.to_builtins(Given.of(answers))) if is_needed else scored

        return measure(
            _Questions(self.plan.cases, self.checks.declared.samples),
            lambda case, count: self._running(commit).ask(case, count),
            judge,
            decide,
            scores=scores,
            jobs=self._jobs + 1,  # one case is judged while the next is asked
            on_scored=lambda scored: self.on_scored(scored, part),
        )

    def _begin(self) -> None:
        if not self._has_begun and self._application:
            self._has_begun = True
            self.checks.begin(self.plan.cases, patient=self._patient)
            self._give_cases(self._application)

    def _running(self, commit: Commit) -> Application:
        """One at a time, since with `deploy` each takes the other's place."""
        with self._switching:
            if self._application is None or self._application.commit != commit.id:
                self.close_application()
                self._application = Application(self.stages, *commit)
                self._give_cases(self._application)
            return self._application

    def _give_cases(self, application: Application) -> None:
        application.begin(
            self.plan.cases, self.plan.copies, self.checks.declared.files, patient=self._patient
        )

    def _run_of(self, checks: Checks, scores: Scores, created_at: str) -> Measured:
        run = checks.finish(scores, self.answered, commit=self.tested.id, created_at=created_at)
        checks.close()
        return Measured(run, scores, checks.declared)
