"""A suite as its owner's people see it: with names, answers and reasons."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from digline.core.decisions import RecordedDecision
from digline.core.document.run import CaseResult, Run
from digline.core.events import Disposition
from digline.core.perimeter.erased_cases import erased_token, marker_for
from digline.core.perimeter.projection import TokenKind, resolve_tokens
from digline.core.perimeter.resolution import Resolution
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal, Unreadable, unless_refused
from digline.core.requests import Request
from digline.core.roles import Role
from digline.core.run_details import RunInfo
from digline.core.scores import Passages
from digline.host.access.cases_view import CasesView
from digline.host.access.suite_view import ProjectedBaseline, SuiteView, pair_of
from digline.host.access.whole_threads import WholeThreads
from digline.host.activity import Actor
from digline.host.baselines.approved_checks import approved_run
from digline.host.baselines.decisions import decisions_about, dispositions
from digline.host.cases.answer_reviews import counts_for, findings_in
from digline.host.privacy.resolver import resolve
from digline.host.requests.board import read_request
from digline.host.requests.standing import named_standing
from digline.host.requests.undecided import Waiting, changes_that_wait
from digline.host.runs.cached_reports import ApprovedCases
from digline.host.runs.lookup import key_to_gate
from digline.host.runs.reports import FieldEdit, field_edits
from digline.host.runs.run_filter import run_infos
from digline.host.runs.run_list import Listing, RunSeries, case_history, measure_history
from digline.report.pages.run_pair import RunPair
from digline.report.pages.run_report import RunReport
from digline.report.pages.standing import Standing
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import Approval as Approval
from digline.store.baselines.approvals import Promotion, intact_approval, promotion_of, read_approval
from digline.store.baselines.baseline import BASELINES
from digline.store.cache.disk import Damaged
from digline.store.cases.reviews import Review, reviews_of
from digline.store.erasure.guards import consistent_read
from digline.store.index.scores import CaseInRun, RunMeasures
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.name_table.tokens import minting, resolving
from digline.store.people.outbox import Outbox
from digline.store.requests.worker_state import Served, read_served
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import RUNS, read_run, run_file
from digline.store.runs.refused import RefusedRun, refused_runs


class NamedView(SuiteView):
    sees_names = True

    def __init__(self, stored: StoredSuite, role: Role, actor: Actor) -> None:
        super().__init__(stored, role)
        self._actor = actor
        self.cases = CasesView(stored)

    @property
    def threads(self) -> WholeThreads:
        return WholeThreads(self._stored, self.key_of, self._reading, counts_only=False)

    def listing(
        self, start: int, count: int | None, timeout_s: float | None = None, *, historical: bool = False
    ) -> Listing:
        return self._list_runs(start, count, timeout_s, historical)

    def measure_history(self, count: int, timeout_s: float) -> RunSeries[RunMeasures]:
        with self._reading():
            return measure_history(self._stored, count, names=True, timeout_s=timeout_s)

    def case_history(self, token: str, start: int, count: int, timeout_s: float) -> RunSeries[CaseInRun]:
        with self._reading():
            return case_history(self._stored, token, start, count, names=True, timeout_s=timeout_s)

    def key_of(self, reference: str) -> str:
        with self._reading(), _without_commands():
            return key_to_gate(self._stored, reference)

    def report(self, reference: str, *, today: bool = False) -> RunReport:
        key = self.key_of(reference)
        with self._reading(), _without_commands():
            return self._report(key, today)

    def standing(self, report: RunReport, faults: list[Refusal] | None = None) -> Standing:
        def report_on(key: str) -> RunReport | None:
            read = partial(self.report, key, today=True)
            return read() if faults is None else unless_refused(read, faults)

        return named_standing(self._stored, report, report_on)

    def refused_runs(self, most: int) -> list[RefusedRun]:
        return refused_runs(self._stored, most)

    def search_code(self, text: str) -> str:
        return self.tokens("search", [text])[text]

    def search_text(self, code: str) -> str | None:
        with resolving(self._stored) as names:
            return names("search", code)

    def pair(self, left: str, right: str) -> RunPair | Refusal:
        stored, keys = self._stored, (self.key_of(left), self.key_of(right))
        with self._reading(), _without_commands():
            return self._whole(
                ("named", keys),
                run_file(stored, keys[0]),
                lambda: pair_of(*(read_run(stored, k) for k in keys)),
            )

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
        return read_approval(self._stored, promotion_of(baseline))

    def approval_of(self, promotion: Promotion) -> Approval | None:
        return intact_approval(self._stored, promotion)

    def request_of(self, info: RunInfo) -> Request:
        return read_request(self._stored, info.request)

    def served(self) -> Served | None:
        return read_served(self._stored)

    def last_promotion_of(self, key: str) -> Promotion | None:
        with self._reading():
            return next(
                (each for each in Summaries(self._stored).promotions.chain if each.run_key == key), None
            )

    def earlier_approvals(self, key: str) -> list[tuple[Promotion, Approval | None]]:
        """Each time that this run was the baseline, and was replaced."""
        with self._reading():
            replaced = Summaries(self._stored).promotions.chain[1:]
        return [(each, self.approval_of(each)) for each in replaced if each.run_key == key]

    def changes_that_wait(self, timeout_s: float) -> list[Waiting]:
        with self._reading():
            return changes_that_wait(self._stored, timeout_s)

    def added_answers(self, case_id: str, *, key: str = "", version: int = 0) -> CaseResult | None:
        """The approved commit's, to a new or edited case: as the run `key` had it, or since `version`."""
        approved = approved_run(self._stored)
        if not (approved and (added := approved[1].added) and run_file(self._stored, added).exists()):
            return None
        details = RunDetails(self._stored, added)
        if key:
            is_alike = details.digests([case_id]) == RunDetails(self._stored, key).digests([case_id])
        else:
            is_alike = (info := details.info()) is not None and info.cases_version >= version
        with self._reading():
            return ApprovedCases(self._stored, added).get(case_id) if is_alike else None

    def failing_deliveries(self) -> int:
        return Outbox(self._stored.root).count_failing(self.tenant)

    def dispositions(self) -> dict[str, Disposition]:
        return dispositions(self._stored)

    def run_infos(self, runs: Iterable[RunSummary | Damaged | Run]) -> dict[str, RunInfo]:
        return run_infos(self._stored, runs)

    def edited_fields(self, report: RunReport, case_ids: Collection[str]) -> dict[str, list[FieldEdit]]:
        if not (report.baseline and case_ids):
            return {}
        with self._reading():
            return field_edits(self._stored, report, case_ids)

    def decisions(self, key: str) -> list[RecordedDecision]:
        return decisions_about(self._stored, key)

    def approved_cases(self, baseline: Run) -> ApprovedCases | None:
        """None if the baseline's run is not in the store."""
        with self._reading():
            is_here = RUNS.file(self._stored, baseline.key).exists()
            return ApprovedCases(self._stored, baseline.key) if is_here else None

    def passages(self, key: str, case_id: str) -> Passages:
        with self._reading():
            return RunDetails(self._stored, key).passages([case_id]).get(case_id, ())

    def reviews(self, report: RunReport, case_id: str) -> list[Review]:
        with self._reading():
            return [each for each in reviews_of(self._stored, case_id) if counts_for(each, report)]

    def findings(self, report: RunReport) -> dict[str, bool]:
        with self._reading():
            return findings_in(self._stored, report)

    def reference_with_names(self) -> ProjectedBaseline:
        def make() -> ProjectedBaseline:
            projected = self._approved_projection()
            with resolving(self._stored, markers=True) as names:
                tokens = {names("case", c.case_id) or c.case_id: c.case_id for c in projected.results}
                return ProjectedBaseline(resolve_tokens(projected, names), tokens)

        with self._reading():
            return self._whole("named reference", BASELINES.file(self._stored), make)

    def resolve(self, text: str) -> Resolution:
        return resolve(self._stored, text, self._actor)

    def _check_names(self, names: Sequence[str]) -> Mapping[str, str]:
        return {name: name for name in names}

    def _searchable(self, listing: Listing) -> Mapping[str, RunInfo]:
        return self.run_infos(listing.runs)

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
