"""The one place that decides what a tool is given: redacted documents, or projected ones."""

from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime

from digline.core.comparison.diff import Difference, diff
from digline.core.document.classification import is_run_key
from digline.core.document.run import Run
from digline.core.events import Projected
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.redaction import redact
from digline.core.policy import Overrides
from digline.host.activity import at_terminal
from digline.host.privacy.projections import (
    close_baselines,
    project_baseline,
    project_run,
)
from digline.host.runs.findings import with_findings
from digline.host.runs.lookup import require_baseline
from digline.host.runs.model_history import history_json, nameless_history_json, read_history
from digline.host.runs.run_list import Listing, list_runs
from digline.host.workspace import Workspace, gate_judgement
from digline.report.json_output import Json
from digline.store.name_table import minting


class Documents(ABC):
    """Each kind has to answer every question itself, so that the projected one inherits no name."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stored = workspace.stored

    def listing(self, skip: int, count: int) -> Listing:
        return list_runs(self._stored, skip, count)

    @abstractmethod
    def key(self, key: str) -> str: ...

    @abstractmethod
    def run(self, reference: str) -> Run: ...

    @abstractmethod
    def baseline(self) -> Run: ...

    @abstractmethod
    def gated(self, reference: str, overrides: Overrides) -> Judgement: ...

    @abstractmethod
    def judged(self, reference: str) -> Judgement: ...

    @abstractmethod
    def side_by_side(self, a: str, b: str) -> tuple[Difference, Run, Run]: ...

    @abstractmethod
    def history(self, since: datetime | None, until: datetime | None) -> Json: ...


class RedactedDocuments(Documents):
    """No answers or reasons. Cases and checks keep their names."""

    def key(self, key: str) -> str:
        return key

    def run(self, reference: str) -> Run:
        return redact(self._workspace.find_run(reference), self._workspace.disclosure)

    def baseline(self) -> Run:
        return redact(require_baseline(self._stored), self._workspace.disclosure)

    def gated(self, reference: str, overrides: Overrides) -> Judgement:
        return gate_judgement(self._workspace, reference, overrides)

    def judged(self, reference: str) -> Judgement:
        return with_findings(self._stored, self._workspace.judge(reference)).with_setup_withheld(
            self._workspace.disclosure
        )

    def side_by_side(self, a: str, b: str) -> tuple[Difference, Run, Run]:
        left, right = self._workspace.find_run(a), self._workspace.find_run(b)
        return diff(left, right), left, right

    def history(self, since: datetime | None, until: datetime | None) -> Json:
        return history_json(self._stored, read_history(self._stored, since, until), since, until)


class ProjectedDocuments(Documents):
    """No string of the owner's. Each document that is handed out is entered in the activity log."""

    def key(self, key: str) -> str:
        """A file that is no run can have any name."""
        return key if is_run_key(key) else ""

    def run(self, reference: str) -> Run:
        return self._entered(project_run(self._stored, self._workspace.find_run(reference)))

    def baseline(self) -> Run:
        return self._entered(project_baseline(self._stored))

    def gated(self, reference: str, overrides: Overrides) -> Judgement:
        return self._projected(self._workspace.judge(reference, overrides, needs_baseline=True))

    def judged(self, reference: str) -> Judgement:
        return self._projected(self._workspace.judge(reference))

    def _projected(self, clear: Judgement) -> Judgement:
        clear = with_findings(self._stored, clear)
        with minting(self._stored) as mint:
            judgement = clear.projected(mint)
        self._entered(judgement.run)
        return judgement

    def side_by_side(self, a: str, b: str) -> tuple[Difference, Run, Run]:
        clear, *runs = RedactedDocuments(self._workspace).side_by_side(a, b)
        left, right = (self.run(run.key) for run in runs)
        # A projection has no digests. Of the clear files, only whether any differs is told.
        return replace(diff(left, right), artifact_deltas=clear.artifact_deltas), left, right

    def history(self, since: datetime | None, until: datetime | None) -> Json:
        return nameless_history_json(read_history(self._stored, since, until))

    def _entered(self, projection: Run) -> Run:
        stored = self._stored
        close_baselines(stored.root)
        at_terminal(stored.root).record(stored.tenant, Projected(suite=stored.name, run=projection.key))
        return projection
