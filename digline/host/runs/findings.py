"""The findings of a stored run."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from digline.core.findings.finder import Finder, Records, wrong_cases
from digline.core.findings.finding import FullFinding
from digline.core.gate.judgement import Judgement
from digline.core.refusals import unless_refused
from digline.core.scores import Passages
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_answers


def findings_of(stored: StoredSuite, judgement: Judgement) -> list[FullFinding]:
    return finder.findings() if (finder := _finder(stored, judgement)) else []


def with_findings(stored: StoredSuite, judgement: Judgement) -> Judgement:
    return replace(judgement, findings=tuple(finder.told() if (finder := _finder(stored, judgement)) else ()))


def _finder(stored: StoredSuite, judgement: Judgement) -> Finder | None:
    """None if the run passes. A damaged file costs a finding its detail, and never the verdict."""
    run, baseline = judgement.run, judgement.baseline
    if (baseline and not judgement.verdict.exit_code) or not (
        wrong := wrong_cases(run, judgement.comparison)
    ):
        return None
    details = RunDetails(stored, run.key)

    def passages(ids: Collection[str]) -> tuple[Mapping[str, Passages], Mapping[str, Passages]]:
        if baseline is None:
            return {}, {}
        earlier = unless_refused(lambda: RunDetails(stored, baseline.key).passages(ids), [])
        is_recorded = any(response.output is not None for case in run.results for response in case.responses)
        return (
            (earlier or {}, unless_refused(lambda: details.passages(ids), []) or {})
            if is_recorded
            else ({}, {})
        )

    rules = unless_refused(details.rules, [])
    info = baseline and RunDetails(stored, baseline.key).info()
    approved, added = (
        (key and unless_refused(partial(read_answers, stored, key), [])) or {}
        for key in (baseline and baseline.key, info and info.added)
    )
    records = Records(
        unless_refused(details.fields, []) or {},
        {rule.identity: rule.settings for rule in rules.rules} if rules else {},
        ChainMap(added, approved) if added else approved,  # type: ignore[arg-type]
        passages,
        {id for id in added if id not in approved},
    )
    return Finder(run, baseline, wrong, records)
