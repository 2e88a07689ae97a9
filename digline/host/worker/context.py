"""What a suite's requests are run with."""

from dataclasses import dataclass
from pathlib import Path

from digline.host.worker.config import Job
from digline.host.worker.repository import Repository
from digline.sandbox.bubblewrap import Confinement
from digline.store.base.layout import StoredSuite


@dataclass(frozen=True, slots=True)
class JobContext:
    """`confinement` has no services yet."""

    stored: StoredSuite
    job: Job
    repository: Repository
    confinement: Confinement | None
    config_folder: Path
