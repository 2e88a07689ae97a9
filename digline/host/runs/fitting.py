"""Making a run small enough to be read again. Its scores matter more than its longest answers."""

import os
from dataclasses import replace

from digline.core.ceilings import DOCUMENT
from digline.core.document.codec import run_to_chunks
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import Run
from digline.core.refusals import Refusal
from digline.store.layout import StoredSuite
from digline.store.runs import write_run


def store_within_limit(stored: StoredSuite, run: Run) -> Run:
    """Returns it as it was stored."""
    try:
        write_run(stored, run)
    except Refusal:
        if (smaller := within_limit(run)) is run:
            raise
        write_run(stored, run := smaller)
    return run


def within_limit(run: Run) -> Run:
    """The run itself if its document is small enough, and otherwise a copy without its longest answers."""
    if (excess := sum(map(len, run_to_chunks(run))) - DOCUMENT.most(os.environ)) <= 0:
        return run
    responses = [list(case.responses) for case in run.results]
    places = [
        (len(each.output or "") + len(each.input or ""), n, m)
        for n, row in enumerate(responses)
        for m, each in enumerate(row)
    ]
    for size, n, m in sorted(places, reverse=True):
        if excess > 0 and (answer := responses[n][m]).output is not None:
            responses[n][m] = RecordedResponse(
                oversize=True, cost_usd=answer.cost_usd, latency_ms=answer.latency_ms, usage=answer.usage
            )
            excess -= size
    return replace(
        run, results=[replace(case, responses=row) for case, row in zip(run.results, responses, strict=True)]
    )
