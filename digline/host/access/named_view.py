"""A suite as its owner's people see it: with names, answers and reasons."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from digline.core.comparison.judgement import Judgement
from digline.core.document.run import CaseResult, Run
from digline.core.perimeter.erased_cases import erased_token, marker_for
from digline.core.perimeter.projection import TokenKind, resolve_tokens
from digline.core.perimeter.resolution import Resolution
from digline.core.phrases import say
from digline.core.refusals import Conflict, NotFound, Refusal, Unreadable
from digline.core.roles import Role
from digline.host.access.suite_view import Reference, SuiteView, pair_of
from digline.host.activity import Actor
from digline.host.baselines.decisions import RecordedDecision, decisions_about
from digline.host.privacy.resolver import resolve
from digline.host.runs.lookup import find_key
from digline.host.runs.reports import named_report
from digline.host.runs.run_list import Listing, RunSeries, case_history, list_runs, measure_history
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.store.approvals import Approval as Approval
from digline.store.approvals import Promotion, read_approval
from digline.store.baselines import BASELINES
from digline.store.case_notes import CASE_NOTES
from digline.store.erasure.guards import consistent_read
from digline.store.index.backfill import Damaged
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.index.summaries import RunSummary
from digline.store.layout import StoredSuite
from digline.store.name_table.tokens import minting, resolving
from digline.store.runs import RUNS, read_run


class NamedView(SuiteView):
    sees_names = True

    def __init__(self, stored: StoredSuite, role: Role, actor: Actor) -> None:
        super().__init__(stored, role)
        self._actor = actor

    def listing(self, start: int, count: int, timeout_s: float | None = None) -> Listing:
        return list_runs(self._stored, start, count, timeout_s=timeout_s)

    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]:
        with self._reading():
            return measure_history(self._stored, 0, count, names=True, timeout_s=timeout_s)

    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]:
        with self._reading():
            return case_history(self._stored, token, start, count, names=True, timeout_s=timeout_s)

    def key_of(self, reference: str) -> str:
        with self._reading(), _without_commands():
            return find_key(self._stored, reference)

    def report(self, reference: str) -> RunReport:
        stored, key = self._stored, self.key_of(reference)
        files = (RUNS.file(stored, key), BASELINES.file(stored), CASE_NOTES.file(stored, key))
        with self._reading(), _without_commands():
            return self._cached(("named", key), files, lambda: named_report(stored, self._judgement(key)))

    def pair(self, left: str, right: str) -> RunPair | Refusal:
        stored, keys = self._stored, (self.key_of(left), self.key_of(right))
        files = [RUNS.file(stored, key) for key in keys]
        with self._reading(), _without_commands():
            return self._cached(("named", keys), files, lambda: pair_of(*(read_run(stored, k) for k in keys)))

    def tokens(self, kind: TokenKind, names: Iterable[str]) -> dict[str, str]:
        with minting(self._stored) as mint:
            return {name: erased_token(name) or mint(kind, name) for name in names}

    def case_id(self, token: str) -> str:
        with resolving(self._stored) as names:
            return names("case", token) or marker_for(token)

    # What the house has no way to ask.

    def approval(self, baseline: Run | RunSummary | Damaged | None) -> Approval | None:
        if baseline is None or isinstance(baseline, Damaged):
            return None
        return read_approval(self._stored, Promotion(baseline.key, baseline.promoted_at))

    def decisions(self, key: str) -> list[RecordedDecision]:
        return decisions_about(self._stored, key)

    def approved_case(self, baseline: Run, case_id: str) -> CaseResult | None:
        """From the run that became the baseline, which still has its answers."""

        def cases() -> dict[str, CaseResult]:
            return {case.case_id: case for case in read_run(self._stored, baseline.key).results}

        try:
            files = [RUNS.file(self._stored, baseline.key)]
            return self._cached(("cases", baseline.key), files, cases).get(case_id)
        except NotFound:
            return None

    def reference_with_names(self) -> Reference:
        def make() -> Reference:
            projected = self._approved_projection()
            with resolving(self._stored, markers=True) as names:
                tokens = {names("case", c.case_id) or c.case_id: c.case_id for c in projected.results}
                return Reference(RunReport(Judgement.of(resolve_tokens(projected, names), None)), tokens)

        with self._reading():
            return self._cached(("named reference", self._table_id()), [BASELINES.file(self._stored)], make)

    def resolve(self, text: str) -> Resolution:
        return resolve(self._stored, text, self._actor)

    def _reading(self) -> AbstractContextManager[None]:
        return consistent_read(self._stored)


@contextmanager
def _without_commands() -> Iterator[None]:
    """A refusal's own way out is a command, and whoever reads a page has no terminal."""
    try:
        yield
    except (Conflict, Unreadable) as refusal:
        fix = say("Tell whoever looks after digline. The other runs are on the suite's page.")
        raise type(refusal)(refusal.message, fix, cause=refusal.cause) from None
