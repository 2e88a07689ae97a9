"""The two things that a sandbox can be: the application that answers, and the checks that judge."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from digline.cases.stored_form import case_from_text
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.document.codec import case_from_record, run_to_bytes
from digline.core.document.run import case_record
from digline.core.document.schema import CaseRecord
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.scores import Scored, Scores
from digline.core.withholding import Copies, Withheld, as_given
from digline.host.runs.services import Services
from digline.host.suites.case_sources import OWN_CASES, CaseSource
from digline.host.suites.loader import load_with_cases, no_target
from digline.host.suites.python_source import is_path, split_spec
from digline.host.worker.inside.application import Application
from digline.host.worker.inside.messages import Answer, Answered, Asked, Declared, Given, Judged, Order
from digline.run.asking import Fault, attempt
from digline.run.execution import assemble
from digline.run.fingerprints import suite_fingerprints
from digline.run.gates import judge_for
from digline.run.patience import Patience
from digline.run.system_under_test import Files, read_artifact, read_files, target_config
from digline.targets.http import HttpTarget


class _NoCasesYet(CaseSource):
    def __call__(self, tenant: str, name: str) -> list[Case]:
        return [Case("placeholder", label="positive")]


class _Role:
    def __init__(self, order: Order, stack: ExitStack) -> None:
        self._order, self._stack, self.jobs = order, stack, 1

    def load(self) -> Declared:
        root, (source, _) = Path.cwd(), split_spec(self._order.file)
        if is_path(source) and not Path(source).exists():
            fix = say("Correct file in the worker's configuration.")
            raise Refusal(say("This commit has no file {path}.", path=source), fix)
        suite, loaded = load_with_cases(self._order.file, _NoCasesYet(OWN_CASES, root), root=root)
        self._suite, self._loaded = suite, loaded
        self._files = read_files(suite, loaded.target, folder=loaded.folder, root=root)
        return Declared(
            suite_fingerprints(suite),
            len(suite.assertions),
            suite.samples,
            suite.price_digest,
            tuple(self._files.artifacts),
            self._files.pinned,
            suite.record_responses is not False,
            getattr(loaded.target, "DEFAULT_JOBS", 1),
        )


class Answering(_Role):
    def load(self) -> Declared:
        (application := Application(self._order)).start()
        declared = super().load()
        if self._loaded.target is None:
            raise no_target(self._order.file)
        application.require_proof(self._loaded.target)
        application.wait_for(self._loaded.target)
        return declared

    def begin(self, questions: list[Any], copies: list[Any], files: list[str], jobs: int) -> None:
        """`files` are those that the approved suite has under test, whether this one lists them or not."""
        self.jobs, self._withheld = jobs, list[Withheld]()
        approved = {path: read_artifact(Path(path)) for path in files if Path(path).is_file()}
        self._artifacts = dict(sorted((approved | dict(self._files.artifacts)).items()))
        self._cases = {each["id"]: as_given(each, Copies(*copies)) for each in questions}
        services = Services(self._suite, self._loaded.target, with_judges=False)
        self._services = self._stack.enter_context(
            services.prepared(self._order.commit, list(self._cases.values()))
        )

    def ask(self, case_id: str) -> Asked:
        answer, calls = attempt(self._call, self._cases[case_id])
        self._services.require_commit()
        if self._withheld:  # every other case would fail in the same way
            raise self._withheld[0]
        if isinstance(answer, Fault):
            self._services.require_access()
            return Asked(None, (answer.kind, answer.reason), list(calls), self._services.is_futile())
        return Asked(Answer.of(answer), None, list(calls), False)

    def finish(self) -> Answered:
        target, unchecked = self._loaded.target, self._loaded.modules_unchecked
        is_tied = isinstance(target, HttpTarget) or unchecked == ()
        return Answered(self._artifacts, target_config(target), unchecked, is_tied)

    def _call(self, case: Case) -> object:
        try:
            return self._services.call(case)
        except Withheld as refusal:
            self._withheld.append(refusal)
            raise


class Judging(_Role):
    def begin(self, cases: list[str], patient: bool, jobs: int) -> None:
        self.jobs = jobs
        self._suite = replace(self._suite, cases=list(map(case_from_text, cases)), record_responses=False)
        self._cases = {case.id: case for case in self._suite.cases}
        self._services = self._stack.enter_context(Services(self._suite).prepared())
        self._judge = judge_for(self._suite, Patience(self._services.is_futile) if patient else None)

    def judge(self, case_id: str, sent: object) -> Judged:
        scored = self._judge(self._cases[case_id], msgspec.convert(sent, Given).answers())
        if scored.result.errored:
            self._services.require_access()
        return Judged(case_record(scored.result), scored.on_judges)

    def finish(self, sent: object) -> str:
        """The run's document without its cases: what only the suite can say of them."""
        scores = Scores(Scored(case_from_record(each)) for each in msgspec.convert(sent, list[CaseRecord]))
        suite = replace(self._suite, cases=[self._cases[id] for id in scores.results])
        run = assemble(suite, scores, Files({}, ()), created_at=timestamp())
        return run_to_bytes(replace(run, results=())).decode()
