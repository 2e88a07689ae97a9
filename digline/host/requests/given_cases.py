"""The cases that a request is run on, and a digest by which to tell whether they have changed."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from digline.cases.case_files import load_cases
from digline.cases.stored_form import case_to_text
from digline.core.cases import Case
from digline.core.refusals import Refusal
from digline.host.runs.placeholders import with_placeholders
from digline.store.erasure.guards import consistent_read
from digline.store.index.cache import stamp
from digline.store.layout import StoredSuite
from digline.store.name_table.table import erased_cases
from digline.store.requests.worker_state import Served, read_served
from digline.store.stored_cases.case_database import STORED_CASES
from digline.store.stored_cases.queries import none_stored, reading_cases
from digline.store.watching import watched


class GivenCases(NamedTuple):
    cases: list[Case]
    texts: list[str]
    digest: str
    version: int  # of the stored cases, if it is those


def given_cases(stored: StoredSuite, served: Served) -> GivenCases:
    with consistent_read(stored):
        if served.cases_file:
            version, cases = 0, load_cases(Path(served.cases_file), sheet=served.sheet)
        else:
            with reading_cases(stored) as present:
                version = present.size().version
                if not (cases := present.at(version) if version else []):
                    raise none_stored(stored)
        cases = with_placeholders(cases, erased_cases(stored))
    texts = list(map(case_to_text, cases))
    return GivenCases(cases, texts, hashlib.sha256("\n".join(texts).encode()).hexdigest(), version)


def present_digest(stored: StoredSuite) -> str:
    """Empty if the cases cannot be read."""
    if (served := read_served(stored)) is None:
        return ""
    file = Path(served.cases_file) if served.cases_file else STORED_CASES.file(stored)
    with suppress(Refusal):
        return _digest(stored, served, stamp(watched(file)), erased_cases(stored).blocked)
    return ""


@lru_cache(maxsize=256)
def _digest(stored: StoredSuite, served: Served, *while_unchanged: object) -> str:
    return given_cases(stored, served).digest
