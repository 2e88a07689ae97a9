"""Running the suite on the cases that the worker gives."""

import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from digline.cases.stored_form import case_from_text
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.ceilings import DOCUMENT
from digline.core.document.codec import run_from_json, run_to_bytes, shortened_to
from digline.core.document.json_text import json_line
from digline.core.document.run import case_record
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.scores import Scored
from digline.host.runs.services import Services
from digline.host.suites.case_sources import OWN_CASES, CaseSource
from digline.host.suites.loader import LoadedSuite, load_with_cases, no_target
from digline.host.suites.python_source import is_path, split_spec
from digline.host.worker.inside import messages
from digline.host.worker.inside.application import Application
from digline.host.worker.inside.messages import LaterAnswer, Order, Report
from digline.run.execution import assemble
from digline.run.extending import going_on, scores_of
from digline.run.fingerprints import suite_fingerprints
from digline.run.loop import measure
from digline.run.suite import Suite
from digline.run.system_under_test import read_files, target_config
from digline.targets.http import HttpTarget, OtherCommit

_ERRORS = say(
    "Some checks could not be judged. Mind that the sandbox has only the services and the env "
    "that the worker's configuration lists. The first error was:"
)


class _Given(CaseSource):
    def __init__(self, texts: list[str]) -> None:
        super().__init__(OWN_CASES, Path.cwd())
        self._texts = texts

    def __call__(self, tenant: str, name: str) -> list[Case]:
        return list(map(case_from_text, self._texts))


def main() -> int:
    order = msgspec.json.decode(sys.stdin.buffer.read(), type=Order)
    to_worker = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def tell(data: bytes) -> None:
        to_worker.write(data)
        to_worker.flush()

    application, code = Application(order), messages.NOT_STARTED
    try:
        application.start()
        code = 1
        suite, loaded = _load(order)
        if not application.proves(loaded.target):
            code = messages.UNPROVEN
            raise Refusal(
                say("Nothing shows that the service which the suite calls is this commit."),
                say("Have the worker start it, with start, or give the target a commit_path."),
            )
        code = messages.NOT_STARTED
        application.wait_for(loaded.target)
        code = 1
        tell(messages.STARTED)
        tell(b"\n" + _measure(suite, loaded, order, lambda: tell(messages.CASE_DONE)))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return messages.OTHER_COMMIT if isinstance(refusal, OtherCommit) else code
    return 0


def _load(order: Order) -> tuple[Suite, LoadedSuite]:
    root, (source, _) = Path.cwd(), split_spec(order.file)
    if is_path(source) and not Path(source).exists():
        fix = say("Correct file in the worker's configuration.")
        raise Refusal(say("This commit has no file {path}.", path=source), fix)
    return load_with_cases(order.file, _Given(order.cases), root=root)


def _measure(suite: Suite, loaded: LoadedSuite, order: Order, on_case: Callable[[], None]) -> bytes:
    if (target := loaded.target) is None:
        raise no_target(order.file)
    rules, files = suite_fingerprints(suite), read_files(suite, target, folder=loaded.folder, root=Path.cwd())
    baseline, earlier = (
        run_from_json(each) if each else None for each in (order.goal.baseline, order.goal.earlier)
    )
    with_answers, later = suite.record_responses is not False, list[LaterAnswer]()
    suite = replace(suite, record_responses=with_answers)
    with Services(suite, target).prepared(order.commit) as services:

        def note(scored: Scored) -> None:
            services.require_sound(scored)
            if not scored.later:
                on_case()
            elif earlier:
                later.append(LaterAnswer(case_record(scored.result), *scored[1:4]))
            if scored.result.errored:
                services.require_access()

        steps = services.steps(order.goal.policy, baseline, earlier.results if earlier else ())
        scores = scores_of(earlier) if earlier else None
        steps = going_on(steps, suite, earlier, to_record=baseline is None) if earlier else steps
        scores = measure(
            suite, *steps, scores=scores, jobs=order.jobs or services.default_jobs, on_scored=note
        )
        if earlier:
            return json_line(Report(rules, with_answers, True, {}, tuple(later))) + b"\n"
        known = {"modules_unchecked": loaded.modules_unchecked, "target_config": target_config(target)}
    run = assemble(suite, scores, files, created_at=timestamp(), **known)
    if reasons := [verdict.reason for verdict in run.verdicts() if verdict.errored]:
        print(_ERRORS, reasons[0], sep="\n", file=sys.stderr)
    tied = isinstance(target, HttpTarget) or loaded.modules_unchecked == ()
    report = Report(rules, with_answers, tied, scores.passages)
    return json_line(report) + b"\n" + run_to_bytes(shortened_to(run, DOCUMENT.most(os.environ)))


if __name__ == "__main__":
    try:
        exit_code = main()
    except BaseException:
        traceback.print_exc()
        exit_code = 1
    sys.stdout.flush()
    os._exit(exit_code)  # whatever threads the suite has left
