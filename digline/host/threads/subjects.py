"""What a thread is about: whether there is such a case, and how it has done since."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from digline.core.document.classification import is_token
from digline.core.findings.finding import FullFinding, kind_in
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, unless_refused
from digline.core.requests import Request
from digline.core.threads import MOST_IN_A_THREAD, Subject
from digline.host.requests.undecided import overtakes
from digline.host.runs.findings import findings_of
from digline.host.runs.lookup import judge_run
from digline.store.base.layout import StoredSuite, no_such_run
from digline.store.base.locks import suite_lock
from digline.store.cache.disk import Damaged
from digline.store.erasure.eraser import carry_out
from digline.store.index.scores import CaseInRun, case_scores
from digline.store.name_table.tokens import resolving
from digline.store.requests.queue import reading_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import is_trial, keys_with_trials, run_file
from digline.store.runs.proposed import is_side_run
from digline.store.threads.table import Head

THREAD_IS_FULL = (
    say("This thread has {most} messages, and takes no more.", most=MOST_IN_A_THREAD),
    say("Write about a later run."),
)
_LATER_RUNS = 20


class Overtaken(Conflict):
    """A thread has gone on since its page was opened."""


def finding_of(stored: StoredSuite, subject: Subject) -> FullFinding | None:
    """None if it is about none, or the run has none of that kind against today's baseline."""
    found = findings_of(stored, judge_run(stored, subject.run)) if kind_in(subject.case) else ()
    return next((each for each in found if each.told.code == subject.case), None)


def case_id_of(stored: StoredSuite, subject: Subject) -> str | None:
    """Of its case, or of its finding's example."""
    if finding := finding_of(stored, subject):
        return finding.example.case_id if finding.example else None
    with resolving(stored) as names:
        return names("case", subject.case)


def require_subject(stored: StoredSuite, key: str, token: str) -> Subject:
    if not run_file(stored, key).exists():
        raise no_such_run(key)
    if Subject(key, token).token:  # any kind of finding will do, so that asking tells nothing of the run
        found = case_scores(stored, token, [key]).found[key] if is_token(token) else None
        if isinstance(found, Damaged):
            raise found.refusal
        if found is None or found.status == "absent":
            raise NotFound(say("That run has no case with this token."))
    return Subject(key, token)


@contextmanager
def writing_about(stored: StoredSuite, subject: Subject) -> Iterator[None]:
    """No erasure passes by meanwhile, and nothing is left of a run that has just been deleted."""
    with suite_lock(stored):
        carry_out(stored)
        if not run_file(stored, subject.run).exists():
            raise no_such_run(subject.run)
        yield


def later_pass(stored: StoredSuite, subject: Subject, timeout_s: float) -> str | None:
    """The newest run or trial that passes a case which failed, unless the branch has failed it since."""
    later = sorted((key for key in keys_with_trials(stored) if key > subject.run), reverse=True)
    later = [key for key in later[: 5 * _LATER_RUNS] if not is_side_run(stored, key)]
    if subject.token and later and is_trial(stored, subject.run):  # any other change never had its fault
        later = _of_the_same_change(stored, subject.run, later)
    if not (subject.token and later):
        return None
    found = case_scores(stored, subject.case, [subject.run, *later[:_LATER_RUNS]], timeout_s).found
    statuses = {key: each.status for key, each in found.items() if isinstance(each, CaseInRun)}
    if statuses.pop(subject.run, None) not in ("fail", "error"):
        return None
    deciding = (key for key, status in statuses.items() if status == "pass" or not is_trial(stored, key))
    return key if (key := next(deciding, None)) and statuses[key] == "pass" else None


def _of_the_same_change(stored: StoredSuite, trial: str, keys: Iterable[str]) -> list[str]:
    """Those that have its label, or its commit in their history."""
    with reading_queue(stored) as queue:

        def request_for(key: str) -> Request | None:
            info = RunDetails(stored, key).info()
            return unless_refused(lambda: queue.get(info.request), []) if info and info.request else None

        first = request_for(trial)
        return [
            key for key in keys if first and (later := request_for(key)) and overtakes(stored, later, first)
        ]


def event_fields(stored: StoredSuite, subject: Subject, message_id: str) -> dict[str, Any]:
    cases = (subject.token,) if subject.token else ()
    return {"suite": stored.name, "run": subject.run, "cases": cases, "message": message_id}


def require_nothing_new(heads: Iterable[Head | None], seen: str) -> None:
    """`seen` is the time of the last entry on the page from which a thread is closed."""
    if any(head and head.at > seen for head in heads):
        raise Overtaken(say("Something new was written meanwhile, so the thread stays open."))
