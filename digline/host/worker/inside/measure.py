"""Running the suite on the cases that the worker gives, in a store that goes with the sandbox."""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

import msgspec

from digline.cases.stored_form import case_from_text
from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.runs.commits import is_commit_tied
from digline.host.runs.runner import run_suite
from digline.host.suites.case_sources import OWN_CASES, CaseSource
from digline.host.suites.checkout import Checkout
from digline.host.suites.loader import load_with_cases
from digline.host.suites.python_source import is_path, split_spec
from digline.host.worker.inside import messages
from digline.host.worker.inside.application import Application
from digline.host.worker.inside.messages import Order, Report
from digline.run.fingerprints import suite_fingerprints
from digline.store.layout import StoredSuite
from digline.store.passages import read_passages
from digline.store.runs import run_file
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
        checkout = _checkout(order)
        if not application.proves(checkout.loaded.target):
            code = messages.UNPROVEN
            raise Refusal(
                say("Nothing shows that the service which the suite calls is this commit."),
                say("Have the worker start it, with start, or give the target a commit_path."),
            )
        code = messages.NOT_STARTED
        application.wait_for(checkout.loaded.target)
        code = 1
        tell(messages.STARTED)
        tell(b"\n" + _measure(checkout, order, lambda done: tell(messages.CASE_DONE)))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return messages.OTHER_COMMIT if isinstance(refusal, OtherCommit) else code
    return 0


def _checkout(order: Order) -> Checkout:
    root, (source, _) = Path.cwd(), split_spec(order.file)
    if is_path(source) and not Path(source).exists():
        fix = say("Correct file in the worker's configuration.")
        raise Refusal(say("This commit has no file {path}.", path=source), fix)
    suite, loaded = load_with_cases(order.file, _Given(order.cases), root=root)
    stored = StoredSuite(Path(tempfile.mkdtemp()), suite.tenant, suite.name)
    return Checkout(stored, suite, loaded, order.file, None, root, order.commit)


def _measure(checkout: Checkout, order: Order, on_progress: Callable[[int], None]) -> bytes:
    stored, suite = checkout.stored, checkout.suite
    rules = suite_fingerprints(suite)
    run = run_suite(checkout, jobs=order.jobs, on_progress=on_progress)
    if reasons := [verdict.reason for verdict in run.verdicts() if verdict.errored]:
        print(_ERRORS, reasons[0], sep="\n", file=sys.stderr)
    tied = isinstance(checkout.loaded.target, HttpTarget) or is_commit_tied(stored, run.key)
    passages = {id: list(map(list, each)) for id, each in read_passages(stored, run.key).items()}
    report = Report(rules, suite.record_responses, tied, passages)
    return msgspec.json.encode(report) + b"\n" + run_file(stored, run.key).read_bytes()


if __name__ == "__main__":
    try:
        exit_code = main()
    except BaseException:
        traceback.print_exc()
        exit_code = 1
    sys.stdout.flush()
    os._exit(exit_code)  # whatever threads the suite has left
