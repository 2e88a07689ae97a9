"""Storing a run that was made elsewhere, and may hold a case that was erased here."""

from collections.abc import Mapping
from dataclasses import replace

from digline.core.document.parts import CaseNote
from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.erased_cases import ERASED, marker_for
from digline.store.case_notes import write_case_notes
from digline.store.forgetting.erasure import admitted
from digline.store.layout import StoredSuite
from digline.store.runs import write_run


def store_arrival(suite: StoredSuite, run: Run, notes: Mapping[str, CaseNote]) -> Run:
    """Returns the run as it was stored."""
    with admitted(suite) as erased:
        tokens = {case.case_id: erased.token_of(case.case_id) for case in run.results}
        aside = {case_id: marker_for(t) for case_id, t in tokens.items() if t and case_id != marker_for(t)}
        if aside:
            results = [
                CaseResult(aside[case.case_id], suspended=ERASED) if case.case_id in aside else case
                for case in run.results
            ]
            run = replace(run, results=list({case.case_id: case for case in results}.values()))
        write_case_notes(suite, run.key, {id: note for id, note in notes.items() if id not in aside})
        write_run(suite, run)
    return run
