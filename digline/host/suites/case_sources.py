"""Cases that take the place of a suite's own: a file's, or the stored ones."""

from dataclasses import dataclass
from pathlib import Path

from digline.cases.case_files import load_cases
from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.store.base.layout import StoredSuite
from digline.store.cases.queries import none_stored, reading_cases
from digline.store.erasure.guards import consistent_read
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_keys
from digline.store.runs.journal_area import unfinished_keys


@dataclass(frozen=True, slots=True)
class CaseChoice:
    """Which cases the user chose. `version` is of the stored cases, in place of the present one.

    `resume` is the start of a run's key, which may be empty. That run keeps its version.
    """

    file: Path | None = None
    sheet: str | None = None
    stored: bool = False
    version: int = 0
    resume: str | None = None

    def __post_init__(self) -> None:
        if self.file and self.stored:
            raise Refusal(say("Give --cases or --stored-cases, and not both."))


OWN_CASES = CaseChoice()


class CaseSource:
    """Reads the chosen cases once the suite has said whose they are, and remembers their version."""

    def __init__(self, choice: CaseChoice, store: Path) -> None:
        self._choice, self._store = choice, store
        self.sheet = choice.sheet
        self.version = 0

    def __call__(self, tenant: str, name: str) -> list[Case] | None:
        """Read the chosen cases. None leaves the suite its own."""
        if self._choice.file:
            return load_cases(self._choice.file, sheet=self.sheet)
        stored = StoredSuite(self._store, tenant, name)
        wanted = self._choice.version or self._version_to_resume(stored)
        if not (wanted or self._choice.stored):
            return None
        with consistent_read(stored), reading_cases(stored) as present:
            self.version = wanted or present.size().version
            if not (cases := present.at(self.version) if self.version else []):
                raise none_stored(stored)
        return cases

    def _version_to_resume(self, stored: StoredSuite) -> int:
        if (start := self._choice.resume) is None:
            return 0
        key = next(
            (key for key in (*unfinished_keys(stored), *run_keys(stored)) if key.startswith(start)), None
        )
        info = RunDetails(stored, key).info() if key else None
        return info.cases_version if info else 0
