"""What the worker still has to ask: a baseline's record, and the runs whose verdict is undecided."""

import re
from datetime import UTC, datetime, timedelta

from digline.clock import timestamp
from digline.core.answers import short_of_record
from digline.core.document.run import Run
from digline.core.gate.verdict import RunVerdict
from digline.core.requests import Request, RequestState
from digline.host.baselines.approved_checks import approved_run
from digline.host.requests.given_cases import present_digest
from digline.host.requests.superseded import excuse_has_lapsed
from digline.store.base.layout import StoredSuite
from digline.store.baselines.acceptances import ACCEPTANCES, read_acceptance
from digline.store.baselines.policies import read_policies
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.requests.queue import reading_queue
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import keys_to_list, read_run

_LOOKED_AT, _WANTED_FOR = 25, timedelta(hours=1)


def record_to_make(stored: StoredSuite) -> str:
    """When the baseline was approved, if it lacks its record and is of a commit. Otherwise nothing."""
    if read_policies(stored).present.gate == "rules":
        return ""
    baseline = Summaries(stored).baseline
    if isinstance(baseline, RunSummary) and baseline.lacks_record:
        return baseline.promoted_at if re.fullmatch("[0-9a-f]{40,64}", baseline.git_commit or "") else ""
    return ""


def cases_to_cover(stored: StoredSuite) -> str:
    """A name for the present cases and baseline, if the approved commit may have to be asked about some."""
    approved, cases = approved_run(stored), present_digest(stored)
    return f"{approved[0].promoted_at} {cases}" if approved and cases else ""


def acceptances_to_measure(stored: StoredSuite) -> list[str]:
    """The accepted trials in which an accepted case has too few answers to be a record."""

    def is_short(key: str) -> bool:
        places = found.worse if (found := read_acceptance(stored, key)) else ()
        results = read_run(stored, key).results if places else ()
        return bool(short_of_record(results[place] for place in places if place < len(results)))

    is_asked = read_policies(stored).present.gate == "evidence"
    return [key for key in ACCEPTANCES.keys(stored)[-_LOOKED_AT:] if is_asked and is_short(key)]


def open_doubt(stored: StoredSuite, request: Request, baseline: Run | RunSummary, verdict: RunVerdict) -> str:
    """A name for the doubt in a request's verdict, if the worker is to settle it and has not tried yet.

    Every approval could put many old trials in doubt. So a trial is settled only if it was just asked for.
    """
    if verdict.evidence is None:
        return ""
    awaits_record = verdict.evidence.thin_cases and record_to_make(stored)
    info = RunDetails(stored, request.run).info() if verdict.worse and request.trial else None
    awaits_controls = info and info.checks.commit and info.control.against != baseline.key
    if not (awaits_record or awaits_controls or "undecided" in verdict.unjudged_causes):
        return ""
    facts = verdict.evidence.rate_holds, verdict.policy.false_alarms, "accepted" in verdict.cautions
    if excuse_has_lapsed(stored, request):
        return ""
    doubt = " ".join(map(str, (baseline.promoted_at, *facts)))
    is_wanted = max(request.finished_at, request.asked_again_at) > timestamp(datetime.now(UTC) - _WANTED_FOR)
    return (
        doubt if doubt != request.settled and (is_wanted or request.run in keys_to_list(stored)[:1]) else ""
    )


def requests_in_doubt(stored: StoredSuite) -> list[tuple[Request, str]]:
    with reading_queue(stored) as queue:
        done = [
            each
            for each in queue.ended(most=_LOOKED_AT)
            if each.state is RequestState.DONE and not each.is_merged
        ]
    if not done or read_policies(stored).present.gate == "rules":
        return []
    summaries = Summaries(stored)
    if not isinstance(baseline := summaries.baseline, RunSummary):
        return []
    runs = summaries.of(list({each.run for each in done})).found
    found = ((each, run) for each in done if isinstance(run := runs.get(each.run), RunSummary))
    return [
        (each, doubt) for each, run in found if (doubt := open_doubt(stored, each, baseline, run.verdict))
    ]
