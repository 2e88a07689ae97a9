"""What each tool answers. It is the JSON of the command line, where there is one."""

import json
from dataclasses import dataclass
from functools import cached_property

from digline.core.document.run import Run
from digline.core.gate.judgement import headline
from digline.core.perimeter.redaction import run_to_json
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides
from digline.host.runs.asking_again import bound_in_words, run_in_doubt, settle
from digline.host.runs.lookup import LATEST
from digline.host.runs.model_history import window
from digline.host.runs.new_details import new_run_info
from digline.host.runs.run_list import Listing
from digline.host.runs.runner import checkout_to_run, run_suite
from digline.host.suites.case_sources import OWN_CASES, CaseChoice
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import open_workspace
from digline.mcp.documents import Documents, ProjectedDocuments, RedactedDocuments
from digline.report.gate.summary import GateSummary
from digline.report.json_output import OUTPUT_VERSION, Json, diff_json, explain_json, gate_json, run_json
from digline.report.language import Language, language
from digline.report.wording.erasure_wording import set_aside
from digline.report.wording.verdict_wording import diff_sentence, tally, verdict_lines
from digline.run.plan import CallPlan, planned_calls
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary


@dataclass(frozen=True, slots=True)
class ServerOptions:
    """What whoever started the server chose. No call can change it."""

    options: SuiteOptions
    cases: CaseChoice = OWN_CASES
    projected: bool = False
    locale: str = "en"

    @property
    def words(self) -> Language:
        return language(self.locale)


class Handlers:
    """One method for each tool. Text in place of JSON is a tool error."""

    def __init__(self, served: ServerOptions) -> None:
        self._served = served
        self._words = served.words

    def list_runs(self, count: int, skip: int) -> Json:
        listing, key = self._shown.listing(skip, count), self._shown.key
        return {
            "output_version": OUTPUT_VERSION,
            "total": listing.total,
            "latest_refused": listing.doubt,
            "baseline_key": listing.baseline and key(listing.baseline.key),
            "runs": [self._listed(listing, run) for run in listing.runs],
            "unfinished": [{"key": key(run.key), "running": run.running} for run in listing.unfinished],
        }

    def get_run(self, run: str) -> Json:
        return _document(self._shown.run(run))

    def get_baseline(self) -> Json:
        return _document(self._shown.baseline())

    def log(self, since: str | None, until: str | None) -> Json:
        return self._shown.history(*window(since, until))

    def compare(self, run: str, gate: str | None, may_lose: float | None = None) -> Json:
        return gate_json(
            GateSummary(self._shown.gated(run, Overrides(gate=gate, may_lose=may_lose))),
            self._words,
            full=True,
        )

    def diff(self, a: str, b: str) -> Json:
        difference, left, right = self._shown.side_by_side(a, b)
        return diff_json(difference, left, right, sentence=self._words(diff_sentence(difference)), full=True)

    def explain(self, run: str) -> Json:
        return explain_json(self._shown.judged(run), note="")

    def run(self, acknowledge_calls: int | None, resume: bool) -> Json | str:
        checkout = checkout_to_run(
            self._served.options, cases=self._served.cases, resume=LATEST if resume else None
        )
        plans: list[CallPlan] = [planned_calls(checkout.suite)]
        if acknowledge_calls != (calls := plans[0].target_calls + plans[0].judge_calls):
            unspent = say(
                "Nothing was spent. Calls that this run makes: {calls}. "
                "To go ahead, call run with acknowledge_calls={calls}.",
                calls=str(calls),
            )
            return " ".join(map(self._words, (unspent, *bound_in_words(checkout))))
        if resume and (doubt := run_in_doubt(checkout.stored, LATEST, NO_OVERRIDES)):
            made = settle(checkout, doubt.run.key, doubt.verdict.policy)
        else:
            made = run_suite(
                checkout, info=new_run_info("mcp"), resume=LATEST if resume else None, on_plan=plans.append
            )
        alone, erased = headline(None, made, None), set_aside(made)
        return run_json(made, sentence=self._words(tally(alone)), reused=plans[-1].reused) | {
            "nothing_judged": alone.run.nothing_judged,
            "notes": [self._words(erased)] if erased else [],
        }

    @cached_property
    def _shown(self) -> Documents:
        workspace = open_workspace(self._served.options)
        return ProjectedDocuments(workspace) if self._served.projected else RedactedDocuments(workspace)

    def _listed(self, listing: Listing, run: RunSummary | Damaged) -> Json:
        listed = {"key": self._shown.key(run.key), "state": listing.state_of(run), "damaged": run.damaged}
        if isinstance(run, Damaged) or listing.baseline_damaged or not listed["key"]:
            return listed
        known = {name: getattr(run, name) for name in ("created_at", "environment", "git_commit")}
        verdict = {"cautions": run.verdict.cautions}
        return listed | known | verdict | {"sentence": " ".join(map(self._words, verdict_lines(run.verdict)))}


def _document(run: Run) -> Json:
    return {"key": run.key, "document": json.loads(run_to_json(run))}
