"""What the house's gate needs to agree with the owner's, and a projection has no place for: numbers only."""

from typing import Literal

import msgspec

from digline.core.gate.judgement import Judgement
from digline.core.gate.policy import Policy


class OwnersPolicy(msgspec.Struct, frozen=True):
    """As the API gives it, and as the house keeps it. A later release may add to it."""

    policy_version: Literal[1]
    policy: Policy


class Counts(msgspec.Struct, frozen=True):
    """The fields of a `Headline` that only the clear documents and their records give."""

    edited_cases: int
    changed_code: int
    disclosure_changed: bool
    edits_unknown: bool
    respelt_cases: int
    artifacts_changed: bool
    pinned_drifted: int
    pinned_lost: int
    pinned_unchecked: int
    behind_baseline: bool = False


class RunFacts(msgspec.Struct, frozen=True):
    """`exit_code` and `counts` hold against the baseline `baseline_key` alone."""

    facts_version: Literal[1]
    run_key: str
    baseline_key: str | None
    exit_code: int
    policy: Policy
    commit_tied: bool  # whether the application that answered is known to be the commit's
    counts: Counts


def run_facts(judgement: Judgement, *, commit_tied: bool) -> RunFacts:
    counts = Counts(*(getattr(judgement.headline, name) for name in Counts.__struct_fields__))
    baseline_key = judgement.baseline.key if judgement.baseline else None
    return RunFacts(
        1,
        judgement.run.key,
        baseline_key,
        judgement.headline.exit_code,
        judgement.policy,
        commit_tied,
        counts,
    )
