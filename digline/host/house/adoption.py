"""Putting a projected baseline in the house's repository, with its key."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from digline.core.document.json_text import to_json
from digline.core.document.run import Run
from digline.core.gate.run_facts import RunFacts, ServedFacts
from digline.core.phrases import Phrase, say
from digline.core.policy import Policy
from digline.core.refusals import Refusal
from digline.core.validation import invalid
from digline.host import git
from digline.host.house.projection_files import held_baseline, require_approved
from digline.store.base.layout import StoredSuite
from digline.store.baselines.projected import (
    HOUSE_KEY,
    HOUSE_POLICY,
    PROJECTED,
    PULLED_FACTS,
    held_policy,
    read_key,
    write_held_policy,
    write_projected,
)


@dataclass(frozen=True, slots=True)
class Adoption:
    files: list[Path]
    commit: str | None
    cautions: list[Phrase]


def adopt(baseline: Run, policy: Policy | None, *, root: Path, store: Path, commit: str | None) -> Adoption:
    """Write a projected baseline and its key into the house's repository.

    The commit is the one named, or claimed before for this run, or that the run recorded, or else HEAD.
    """
    place = StoredSuite(store, baseline.tenant, require_approved(baseline).suite)
    cautions = _against_the_held(place, baseline)
    claimed = full_commit(root, commit) if commit else _claimed_before(place, baseline) or baseline.git_commit
    if not claimed and (claimed := git.resolve_commit(root, "HEAD")):
        cautions.append(
            say("The run recorded no commit, so the key claims HEAD. Name another with --commit.")
        )
    if not claimed:
        cautions.append(say("The key names no commit, so it cannot be verified. Name one with --commit."))
    write_projected(place, baseline, claimed)
    files = [PROJECTED.file(place), HOUSE_KEY.file(place)]
    if policy:
        write_held_policy(place, policy)
        files.append(HOUSE_POLICY.file(place))
    if git.is_ignored(PROJECTED.file(place)):
        cautions.append(say("Git ignores these files. Add them with: git add --force"))
    return Adoption(files, claimed, cautions)


def keep_facts(place: StoredSuite, facts: ServedFacts) -> list[Phrase]:
    """Store a run's facts for the gate. Their policy replaces the one held, and the notes say so."""
    kept = msgspec.convert(facts, RunFacts, from_attributes=True)
    PULLED_FACTS.write(place, to_json(kept), facts.run_key)
    if facts.policy == held_policy(place):
        return []
    write_held_policy(place, facts.policy)
    return [
        say("The owner's policy has changed. Commit {path}.", path=os.path.relpath(HOUSE_POLICY.file(place)))
    ]


def full_commit(root: Path, named: str) -> str:
    """Resolve a commit. A whole hash is taken as it is: a pipeline's clone may not have that commit."""
    if re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", named):
        return named.lower()
    if not (found := git.resolve_commit(root, named)):
        raise invalid("--commit", named, say("Name a commit of this repository, or give its whole hash."))
    return found


def _claimed_before(place: StoredSuite, baseline: Run) -> str | None:
    with suppress(Refusal):  # a damaged key is what adopting again repairs
        if (key := read_key(place)) and key.run_key == baseline.key:
            return key.commit
    return None


def _against_the_held(place: StoredSuite, baseline: Run) -> list[Phrase]:
    try:
        held = held_baseline(place)
    except Refusal:
        return []
    if held.name_table != baseline.name_table:
        return [say("It comes from another name table than the baseline that it replaces.")]
    if held.promoted_at > baseline.promoted_at:
        return [say("It was approved before the baseline that it replaces.")]
    return []
