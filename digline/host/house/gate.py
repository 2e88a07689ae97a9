"""Holding a projected run against the projected baseline."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.edits import Edits
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.run_facts import RunFacts
from digline.core.phrases import Phrase, say
from digline.core.policy import Overrides
from digline.core.refusals import Refusal
from digline.host.house.projection_files import (
    held_baseline,
    read_facts,
    read_projection,
    require_approved,
    require_of,
)
from digline.host.runs.commits import require_measured_on, untied_note
from digline.host.suites.checkout import SuiteOptions, verify_flag
from digline.host.suites.loader import load_suite
from digline.store.base.layout import StoredSuite
from digline.store.baselines.projected import PULLED_FACTS, held_policy

OTHER_BASELINE = say(
    "The owner has another baseline than this one, so their verdict may differ. Fetch it with: digline pull"
)
NAMES_ARE_ABSENT = say(
    "Names stay with the owner of the data. To read this with names, paste it into the dashboard's "
    "page Tokens to names there, or into: digline resolve"
)


class HouseVerdict(NamedTuple):
    judgement: Judgement
    notes: list[Phrase]


def judge_projections(
    options: SuiteOptions,
    run_file: Path,
    overrides: Overrides,
    *,
    baseline_file: Path | None,
    facts_file: Path | None,
    commit: str | None,
) -> HouseVerdict:
    """Judge two projections, with the owner's policy and counts as far as the house holds either."""
    run = read_projection(run_file)
    verify_flags(options, run)
    if commit is not None:
        fix = say("Ask the owner of the data to run the suite on a clean checkout of that commit.")
        require_measured_on(run, commit, options.root, fix)
    place = StoredSuite(options.store, run.tenant, run.suite)
    baseline = require_approved(read_projection(baseline_file)) if baseline_file else held_baseline(place)
    facts = read_facts(facts_file, run) if facts_file else PULLED_FACTS.read(place, RunFacts, run.key)
    policy = facts.policy if facts and facts_file else held_policy(place)
    notes = untied_note(run, tied=bool(facts and facts.commit_tied)) if commit is not None else []
    if facts and facts.baseline_key == baseline.key:
        judgement = Judgement.of(run, baseline, policy, overrides, owners_counts=facts.counts)
        is_the_owners = judgement.verdict.exit_code == facts.exit_code and not judgement.verdict.overridden
        return HouseVerdict(replace(judgement, findings=facts.findings if is_the_owners else ()), notes)
    judgement = Judgement.of(run, baseline, policy, overrides, Edits(unknown=True))
    if facts is None:
        unknown = say(
            "To know of edits to cases, code and pinned files, "
            "fetch the run with digline pull, or give --facts."
        )
        return HouseVerdict(judgement, [unknown, *notes])
    if facts.exit_code and not judgement.verdict.exit_code and not baseline_file:
        raise Refusal(
            say("This run does not pass against the owner's baseline, which is not the one held here."),
            say("Fetch the baseline with digline pull, and then the run again."),
        )
    return HouseVerdict(judgement, [OTHER_BASELINE, *notes])


def verify_flags(options: SuiteOptions, projection: Run) -> None:
    verify_flag("--tenant", options.tenant, projection.tenant)
    verify_flag("--name", options.name, projection.suite)
    verify_flag("--env", options.environment, projection.environment)


def labels_from(spec: str, root: Path, judgement: Judgement) -> dict[str, str]:
    """The names that the house's own source gives its checks, by their identities and their tokens."""
    suite, _ = load_suite(spec, root=root, rules_only=True)
    require_of(judgement.run, suite.tenant, suite.name)
    names = {check.identity: check.name for check in suite.assertions}
    names |= {aggregate.identity: aggregate.name for aggregate in suite.run_assertions}
    tokens = {
        split_grouped_name(verdict.name)[0]: names[verdict.assertion_id]
        for run in filter(None, (judgement.baseline, judgement.run))
        for verdict in run.verdicts()
        if verdict.assertion_id in names
    }
    return tokens | names
