"""Storing another tool's result file as a run."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.ceilings import CASES
from digline.core.comparison.edits import RuleFingerprints
from digline.core.document.parts import Artifact, CallTotals, CaseNote, RunUsage, SystemConfig
from digline.core.document.run import CaseResult, Run
from digline.core.limits import at_precision
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.run_details import RunInfo
from digline.core.usage import Call
from digline.core.validation import require_text
from digline.host.runs.new_details import details_of
from digline.imports.results import ImportedSample, Results
from digline.imports.scoring import Scoring, rules_hash
from digline.inputs.declarations import located
from digline.inputs.text_files import read_bytes
from digline.run.responses import record
from digline.run.totals import spent_on
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import writing_run
from digline.store.runs.saving import save_run
from digline.version import VERSION


@dataclass(frozen=True, slots=True)
class Imported:
    """`stricter` names the checks that fail here, for want of a threshold, where the tool passed them.

    `cached` counts the answers that the tool took from its cache.
    """

    run: Run
    stricter: list[str]
    cached: int


def import_run(
    stored: StoredSuite,
    path: Path,
    read: Callable[[bytes], Results],
    scoring: Scoring,
    *,
    info: RunInfo,
    environment: str,
    commit: str | None = None,
) -> Imported:
    """The run is dated now, so that `latest` is what was just imported, however old the file."""
    require_text("--env", environment)
    data = read_bytes(path)
    with located(str(path)):
        results = read(data)
        if not results.cases:
            raise Refusal(say("This file has no results."))
        CASES.require(len(results.cases), say("The number of cases"), os.environ)
        scoring.require_fits(results)
        cases = [_case(case_id, attempts, scoring) for case_id, attempts in results.cases.items()]
    samples = max(map(len, results.cases.values()))
    cached = {"cached_answers": str(results.cached)} if results.cached else {}
    run = Run(
        stored.tenant,
        environment,
        stored.name,
        rules_hash([verdict for case in cases for verdict in case.verdicts], samples),
        timestamp(),
        git_commit=commit,
        results=cases,
        metadata={"imported_from": results.tool, **results.about, **cached},
        artifacts={name: _artifact(text) for name, text in results.prompts.items()},
        target_config=SystemConfig(results.config),
        digline_version=VERSION,
        usage=_usage(results),
        modules_unchecked=(),
    )

    notes = {case.case_id: results.notes.get(case.case_id, CaseNote()) for case in cases}
    given = (Case(id, expected=note.expected or None, group=note.group or None) for id, note in notes.items())
    details = details_of(given, RuleFingerprints(), with_answers=False)
    with writing_run(stored):
        run = save_run(stored, run, details.finished(replace(info, finished_at=timestamp()), {}))
    return Imported(run, scoring.stricter(results), results.cached)


def _case(case_id: str, attempts: Sequence[ImportedSample], scoring: Scoring) -> CaseResult:
    require_text("id", case_id)
    if not (verdicts := scoring.verdicts(attempts)):
        # promptfoo passes such a case. But nothing was checked, so it is set aside, which reports say.
        return CaseResult(case_id, suspended="it has no checks")
    return CaseResult(
        case_id,
        verdicts,
        responses=[record(attempt.response) for attempt in attempts if attempt.response],
        error_kind="raised" if any(attempt.failed for attempt in attempts) else None,
    )


def _artifact(text: str) -> Artifact:
    return Artifact(hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest(), text)


def _usage(results: Results) -> RunUsage:
    answers = [attempt.response for attempts in results.cases.values() for attempt in attempts]
    total = spent_on([Call(each.usage, each.cost_usd) if each else Call(seen=False) for each in answers])
    return RunUsage(replace(total, spent_usd=at_precision(total.spent_usd)), judge=CallTotals(0, 0, 0.0))
