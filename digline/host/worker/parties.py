"""The two parties that the worker stands between, as steps of the loop. Each is a sandbox of its own."""

import hashlib
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from digline.cases.stored_form import case_to_text
from digline.core.cases import Case
from digline.core.document.codec import case_from_record, run_from_json
from digline.core.document.run import CaseResult, Run, case_record
from digline.core.perimeter.projection import TokenKind, project
from digline.core.phrases import say
from digline.core.scores import Scored, Scores
from digline.core.withholding import Copies, question_of
from digline.host.worker.inside.messages import Answered, Asked, Declared, Given, Judged, Role
from digline.host.worker.sessions import refused
from digline.host.worker.setups import Trust
from digline.host.worker.stages import Stages
from digline.run.asking import Answers, Attempt, Fault, ask_with, checked, with_its_calls
from digline.run.judging import with_answers
from digline.run.patience import Patience
from digline.run.totals import more_usage
from digline.version import VERSION

_MOST_JOBS, _MOST_SAMPLES = 64, 1000
_OTHER_CASES = say("The result is not about the cases that were given.")


class _Party:
    role: Role

    def __init__(self, stages: Stages, commit: str, trust: Trust) -> None:
        self._stages, self.commit = stages, commit
        self._session, self._loaded = stages.open(self.role, commit, trust)

    @cached_property
    def declared(self) -> Declared:
        """It waits until the suite has loaded."""
        declared = self._loaded()
        if not (0 < declared.samples <= _MOST_SAMPLES and 0 < declared.checks <= len(declared.rules.rules)):
            raise refused("")
        return declared

    @property
    def jobs(self) -> int:
        return self._stages.context.job.jobs or min(max(self.declared.jobs, 1), _MOST_JOBS)

    def close(self, *, at_once: bool = False) -> None:
        self._stages.close(self._session, at_once=at_once)

    def _begin(self, *arguments: object) -> None:
        self._stages.has_given_cases = True
        self._session.call(type(None), "begin", *arguments, self.jobs)


class Application(_Party):
    """A commit that answers. It is given what a user would send. The worker counts and times its calls."""

    role = "application"

    def begin(self, cases: Sequence[Case], copies: Copies, files: Sequence[str], *, patient: bool) -> None:
        self._is_futile, self._slots = False, threading.Semaphore(self.jobs)
        self._patience = Patience(lambda: self._is_futile) if patient else None
        asked = (case for case in cases if not case.suspended and not case.calibration)
        self._begin([question_of(case, copies) for case in asked], copies, files)

    def ask(self, case: Case, count: int) -> Answers:
        with self._slots:  # or the time of an answer would include its wait for another
            return ask_with(self._attempt, case, count, self._patience)

    def finish(self) -> Answered:
        return self._session.call(Answered, "finish")

    def _attempt(self, case: Case) -> Attempt:
        began = time.perf_counter()
        asked = self._session.call(Asked, "ask", case.id)
        took_ms, self._is_futile = round((time.perf_counter() - began) * 1000, 3), asked.futile
        if asked.answer:
            return with_its_calls(checked(replace(asked.answer.response(), latency_ms=took_ms)), asked.calls)
        return with_its_calls(Fault(*asked.fault or ("shape", "the target gave no answer")), asked.calls)


class Checks(_Party):
    """A commit whose checks score. It is given the cases whole, and the answers."""

    role = "checks"

    def begin(self, cases: Sequence[Case], *, patient: bool) -> None:
        self._cases = cases
        self._named = [
            (rule.identity, rule.name) for rule in self.declared.rules.rules[: self.declared.checks]
        ]
        self._begin(list(map(case_to_text, cases)), patient)

    def judge(self, case: Case, answers: Answers) -> Scored:
        judged = self._session.call(Judged, "judge", case.id, Given.of(answers))
        try:
            result = case_from_record(judged.case)
        except ValueError as error:
            raise refused(error) from None
        if not self._fits(result, case):
            raise refused(_OTHER_CASES)
        scored = Scored(result, answers.spent, judged.on_judges)
        return with_answers(scored, answers) if self.declared.with_answers else scored

    def finish(self, scores: Scores, answered: Answered, *, commit: str, created_at: str) -> Run:
        """The run that these scores make. The suite adds only its rules' hash, measures and judges."""
        job, results = self._stages.context.job, [scores.results[case.id] for case in self._cases]
        has_measures = len(self.declared.rules.rules) > self.declared.checks  # nothing else needs the scores
        bare = [
            case_record(replace(each, responses=())) for each in (results if has_measures else results[:1])
        ]
        try:
            stated = run_from_json(self._session.call(str, "finish", bare))
            run = Run(
                job.tenant,
                job.environment,
                job.name,
                stated.config_hash,
                created_at,
                git_commit=commit,
                results=results,
                aggregate=stated.aggregate,
                artifacts=answered.files,
                pinned=tuple(path for path in self.declared.pinned if path in answered.files),
                target_config=answered.config,
                judge_config=stated.judge_config,
                modules_unchecked=answered.modules_unchecked,
                usage=stated.usage and more_usage(stated.usage, scores.on_target, scores.on_judges),
                digline_version=VERSION,
            )
            project(run, _AnyToken())  # which checks every field that can reach the house
        except ValueError as error:
            raise refused(error) from None
        return run

    def _fits(self, result: CaseResult, case: Case) -> bool:
        """A case that the code set aside, or spared a check, would pass unchecked."""
        stated = (
            result.case_id,
            result.suspended,
            result.canary,
            result.calibration is None,
            result.responses,
        )
        named = [(verdict.assertion_id, verdict.name) for verdict in result.verdicts]
        if case.calibration and not case.suspended:
            is_whole = len(named) == 1 and named[0] in self._named
        else:
            is_whole = named == ([] if case.suspended else self._named)
        return is_whole and stated == (case.id, case.suspended, case.canary, case.calibration is None, ())


class _AnyToken:
    """A name table that keeps nothing."""

    table_id = "A" * 22

    def __call__(self, kind: TokenKind, text: str) -> str:
        digits = hashlib.sha256(ascii((kind, text)).encode()).hexdigest()
        return digits[:16] if kind == "group_id" else digits[:21] + "A"
