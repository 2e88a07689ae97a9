"""Asking the owner's server for a run, and waiting for its verdict."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from digline.core.comparison.deltas import compare
from digline.core.evidence.evidence import decided
from digline.core.gate.judgement import Judgement
from digline.core.gate.request_status import RequestStatus
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.core.requests import change_name, full_commit
from digline.host.house.client import OwnersServer, Unreachable
from digline.host.runs.commits import untied_note
from digline.host.runs.labels import require_label

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_QUIET_FOR = 2  # seconds in which the worker may answer from an earlier result, and no owner is asked
_WRONG_ADDRESS_AFTER = 60  # seconds in which a server has never answered


class RequestOutcome(NamedTuple):
    """How a request ended, or where it stands.

    `judgement` has the owner's verdict and the two projections, if the house sees `tokens`.
    With `unreachable`, the status is the last that was heard.
    """

    status: RequestStatus
    judgement: Judgement | None = None
    notes: Sequence[Phrase] = ()
    unreachable: Refusal | None = None


def request_run(
    owner: OwnersServer,
    commit: str,
    label: str,
    *,
    again: bool,
    change: str,
    wait: float,
    on_status: Callable[[RequestStatus], None],
) -> RequestOutcome:
    """Ask for a run, and wait for it. It is still open on return only if `wait` seconds have passed."""
    commit, label, began = full_commit(commit), require_label(label), time.monotonic()
    change = change_name(change)
    status: RequestStatus | None = None
    while True:
        unreachable = None
        try:
            status = owner.request(status.id) if status else None
            if status is None or status.lapsed:  # the worker then asks about the difference alone
                status = owner.ask(commit, label, again=again and not status, change=change)
            if not status.is_open and (answer := _answer(owner, status)):
                return answer
        except Unreachable as refusal:
            unreachable = refusal
        waited = time.monotonic() - began
        if status is None and unreachable and waited >= min(wait, _WRONG_ADDRESS_AFTER):
            raise unreachable
        if status and waited >= wait and (status.is_open or unreachable):
            return RequestOutcome(status, unreachable=unreachable)
        if status and status.is_open and waited > _QUIET_FOR:
            on_status(status)
        time.sleep(max(_FIRST_PAUSE, min(waited / 50, _LONGEST_PAUSE, wait - waited)))


def _answer(owner: OwnersServer, status: RequestStatus) -> RequestOutcome | None:
    """Fetch the owner's verdict. None if the baseline or the policy changed between the readings."""
    if status.cause:
        return RequestOutcome(status)
    if status.run is None or status.result is None or status.exit_code is None:
        raise Refusal(
            say("The run was made, and there is no baseline to compare it with."),
            say("Ask the owner of the data to approve a run of the branch, and then ask again."),
        )
    if status.house_sees != "tokens" or status.rejected or status.lapsed:
        return RequestOutcome(status)
    run, baseline, facts = owner.run(status.run), owner.baseline(), owner.facts(status.run)
    if facts.baseline_key == baseline.key == status.baseline_key and facts.verdict.tally == status.result:
        judgement = Judgement(
            run,
            baseline,
            decided(compare(run, baseline), facts.evidence),
            facts.verdict,
            evidence=facts.evidence,
            findings=status.findings,
        )
        return RequestOutcome(status, judgement, untied_note(run, tied=facts.commit_tied))
    return RequestOutcome(status) if owner.request(status.id) == status else None
