"""The cases that a request is run on, and a digest by which to tell whether they have changed."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from digline.cases.case_files import load_cases
from digline.cases.stored_form import case_to_text
from digline.core.cases import Case
from digline.core.refusals import Refusal
from digline.host.runs.placeholders import with_placeholders
from digline.store.base.layout import StoredSuite
from digline.store.base.watching import watched
from digline.store.cache.memory import remembered
from digline.store.cases.queries import none_stored, reading_cases
from digline.store.erasure.guards import consistent_read
from digline.store.name_table.table import erased_cases
from digline.store.requests.worker_state import Served, read_served


class GivenCases(NamedTuple):
    cases: list[Case]
    texts: list[str]
    digest: str
    version: int  # of the stored cases, if it is those


def given_cases(stored: StoredSuite, served: Served) -> GivenCases:
    with consistent_read(stored):
        if served.cases_file:
            version, cases = 0, load_cases(watched(Path(served.cases_file)), sheet=served.sheet)
        else:
            with reading_cases(stored) as present:
                version = present.size().version
                if not (cases := present.at(version) if version else []):
                    raise none_stored(stored)
        cases = with_placeholders(cases, erased_cases(stored))
    cases = [replace(case, column_notes={}) if case.column_notes else case for case in cases]
    texts = list(map(case_to_text, cases))
    return GivenCases(cases, texts, hashlib.sha256("\n".join(texts).encode()).hexdigest(), version)


def present_digest(stored: StoredSuite) -> str:
    """Empty if the cases cannot be read."""
    if (served := read_served(stored)) is None:
        return ""
    with suppress(Refusal):
        name = "digest", stored, served, erased_cases(stored).blocked
        return remembered(name, lambda: given_cases(stored, served).digest, len)
    return ""
