"""Recording an attempt to run a suite that ended before there was a run."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from digline.clock import timestamp
from digline.core.events import AttemptFailed
from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.core.validation import storable
from digline.host.activity import Actor, system_user
from digline.host.suites.checkout import SuiteOptions
from digline.report.language import LANGUAGES, SOURCE_LANGUAGE, language
from digline.store.areas import all_suites
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import writing_run
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_keys
from digline.store.runs.refused import RefusalCause, RefusedRun, write_refused_run

_LONGEST_MESSAGE = 2000


@contextmanager
def noting_refusal(place: Callable[[], StoredSuite | None], cause: RefusalCause) -> Iterator[None]:
    """`place` is asked only once something has gone wrong, and may say that there is nothing to record."""
    try:
        yield
    except Exception as error:
        with suppress(Refusal):  # the first error is the one to tell
            if stored := place():
                _record(stored, cause, error)
        raise


def note_failed_attempt(stored: StoredSuite, refused: RefusedRun) -> None:
    write_refused_run(stored, refused)
    with suppress(Refusal):  # what holds `latest` back comes first
        Actor(stored.root, refused.by).record(stored.tenant, AttemptFailed(suite=stored.name))


def suite_last_run_from(options: SuiteOptions, source: str) -> StoredSuite | None:
    """A suite that does not load cannot say its name. The flags may, or the run that its file last made."""
    if options.tenant and options.name:
        return StoredSuite(options.store, options.tenant, options.name)

    def fits(stored: StoredSuite) -> bool:
        infos = (RunDetails(stored, key).info() for key in run_keys(stored)[:1])
        named = options.tenant in (None, stored.tenant) and options.name in (None, stored.name)
        return named and any(info and info.source == source for info in infos)

    matching = list(filter(fits, all_suites(options.store)))
    return matching[0] if len(matching) == 1 else None


def _record(stored: StoredSuite, cause: RefusalCause, error: Exception) -> None:
    refusal = (
        error
        if isinstance(error, Refusal)
        else Refusal(say("The system refused an operation."), cause=describe(error))
    )
    message = {
        code: storable(
            " ".join(filter(None, (language(code)(refusal.message), refusal.cause)))[:_LONGEST_MESSAGE]
        )
        for code in LANGUAGES
    }
    with writing_run(stored) as erased:
        # A cases file may still list someone who was erased, and a message quotes the id that it is about.
        if any(map(erased.token_of, re.findall(r"'([^']*)'", message[SOURCE_LANGUAGE]))):
            message = {}
        note_failed_attempt(stored, RefusedRun(1, timestamp(), cause, system_user(), message))
