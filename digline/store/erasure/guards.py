"""Reading and writing runs without meeting half an erasure, or bringing an erased case back."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.mentions import ERASED
from digline.store.erasure.eraser import carry_out, finish_erasure
from digline.store.erasure_intent import undisturbed
from digline.store.layout import StoredSuite
from digline.store.locks import suite_lock, writer_lock
from digline.store.name_table import ErasedCases, erased_cases
from digline.store.runs import write_run


@contextmanager
def consistent_read(suite: StoredSuite) -> Iterator[None]:
    """Around reading two documents: were a case erased from one alone, it would pair with nothing."""
    finish_erasure(suite)
    with undisturbed(suite):
        yield


@contextmanager
def writing_run(suite: StoredSuite) -> Iterator[ErasedCases]:
    """Around the making of a run. An erasure came before, and is known here, or waits until after."""
    with ExitStack() as stack:
        with suite_lock(suite):
            carry_out(suite)
            stack.enter_context(writer_lock(suite))
        yield erased_cases(suite)


def store_imported_run(suite: StoredSuite, run: Run, beside: Callable[[Run], None] = lambda run: None) -> Run:
    """Store a run that was made elsewhere, with the cases that were erased here set aside. Returns it so.

    `beside` is given that run first, to write its side records.
    """
    with writing_run(suite) as erased:
        tokens = {case.case_id: erased.token_of(case.case_id) for case in run.results}
        aside = {case_id: marker_for(t) for case_id, t in tokens.items() if t and case_id != marker_for(t)}
        if aside:
            results = [
                CaseResult(aside[case.case_id], suspended=ERASED) if case.case_id in aside else case
                for case in run.results
            ]
            run = replace(run, results=list({case.case_id: case for case in results}.values()))
        beside(run)
        write_run(suite, run)
    return run
