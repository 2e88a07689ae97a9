"""Making what the software house receives."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from digline.core.document.parts import WITHHELD_RESPONSE
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.run_facts import RunFacts
from digline.core.perimeter.projection import project
from digline.core.phrases import Phrase, say
from digline.host.git import is_tracked, read_error
from digline.host.runs.commits import is_commit_tied
from digline.host.runs.findings import with_findings
from digline.host.runs.lookup import judge_run, require_baseline
from digline.store.areas import all_suites
from digline.store.base.files import make_private
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import intact_approval, promotion_of
from digline.store.baselines.baseline import BASELINES, source_run
from digline.store.baselines.policies import read_policies
from digline.store.name_table import minting
from digline.store.runs.documents import run_file

BASELINE = "baseline"


def project_baseline(stored: StoredSuite) -> Run:
    return project_run(stored, _baseline_with_answer_counts(stored))


def project_run(stored: StoredSuite, run: Run) -> Run:
    with minting(stored) as mint:
        return project(run, mint)


def facts_about(stored: StoredSuite, key: str) -> RunFacts:
    """What goes with a run's projection, for the house's gate."""
    if not run_file(stored, key).exists():  # a baseline whose run is elsewhere
        judgement = Judgement.of(
            baseline := require_baseline(stored), baseline, read_policies(stored).present
        )
    else:
        judgement = with_findings(stored, judge_run(stored, key))
    with minting(stored) as mint:
        findings = tuple(each.projected(mint) for each in judgement.findings)
    return structs.replace(judgement.run_facts(commit_tied=is_commit_tied(stored, key)), findings=findings)


def close_baselines(store: Path) -> list[Phrase]:
    """Keep clear baselines out of git, now that the store has a perimeter. Warns of those already in it."""
    folders = sorted({make_private(BASELINES.top(suite)) for suite in all_suites(store)})
    if folders and (refusal := read_error(folders[0])):
        return [
            say("Git cannot say whether it tracks baselines, which name cases: {cause}", cause=refusal.cause)
        ]
    return [
        say(
            "Git tracks {path}, which names cases. Stop that with: git rm -r --cached {path}",
            path=str(folder),
        )
        for folder in filter(is_tracked, folders)
    ]


def _baseline_with_answer_counts(stored: StoredSuite) -> Run:
    """Promotion strips the answers. Their number is put back, from when it happened."""
    baseline = require_baseline(stored)
    if approval := intact_approval(stored, promotion_of(baseline)):
        counts = list(approval.answers)
    else:
        counts = [len(case.responses) for case in (source_run(stored, baseline) or baseline).results]
    if len(counts) != len(baseline.results):
        return baseline
    results = [
        replace(case, responses=[WITHHELD_RESPONSE] * count)
        for case, count in zip(baseline.results, counts, strict=True)
    ]
    return replace(baseline, results=results)
