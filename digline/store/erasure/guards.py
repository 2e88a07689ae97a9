"""Reading and writing runs without meeting half an erasure, or bringing an erased case back."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from digline.store.base.layout import StoredSuite
from digline.store.base.locks import suite_lock, writer_lock
from digline.store.erasure.eraser import carry_out, finish_erasure
from digline.store.name_table import ErasedCases, erased_cases
from digline.store.receipts.intent import undisturbed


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
