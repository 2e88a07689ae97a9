"""Whether the baseline was judged by rules that are in this repository, at a commit that was merged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from digline.core.document.run import Run
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host import git
from digline.host.house.gate import verify_flags
from digline.host.house.past_rules import rules_at
from digline.host.house.projection_files import held_baseline
from digline.host.suites.checkout import SuiteOptions, suite_named
from digline.host.suites.loader import load_suite
from digline.store.base.layout import StoredSuite
from digline.store.baselines.projected import read_key

KeyCheckResult = Literal["holds", "fails", "unchecked"]


@dataclass(frozen=True, slots=True)
class KeyCheck:
    result: KeyCheckResult
    words: Phrase
    cause: Refusal | None = None


def verify_key(options: SuiteOptions, branch: str | None) -> list[KeyCheck]:
    spec = suite_named(options)
    try:
        suite, _ = load_suite(spec, root=options.root, rules_only=True)
    except Refusal as refusal:
        return [KeyCheck("unchecked", say("The suite does not load here."), refusal)]
    place = StoredSuite(options.store, suite.tenant, suite.name)
    baseline, key = held_baseline(place), read_key(place)
    verify_flags(options, baseline)
    if key and (key.run_key, key.config_hash) != (baseline.key, baseline.config_hash):
        return [KeyCheck("fails", say("The key is of another run than the projected baseline."))]
    if key is None or key.commit is None:
        return [KeyCheck("unchecked", say("No key names a commit. Adopt the baseline again, with --commit."))]
    if objection := git.read_error(options.root):
        return [KeyCheck("unchecked", say("The history cannot be read."), objection)]
    claimed = key.commit.removesuffix(git.DIRTY)
    if not (commit := git.resolve_commit(options.root, claimed)):
        lacking = say(
            "This clone does not have the commit {commit}. Fetch the whole history.", commit=claimed
        )
        return [KeyCheck("unchecked", lacking)]
    findings = [_same_rules(options.root, spec, commit, baseline), _merged(options.root, commit, branch)]
    if any(each.endswith(git.DIRTY) for each in (key.commit, baseline.git_commit or "")):
        findings.append(KeyCheck("unchecked", say("The run was measured with uncommitted changes.")))
    return findings


def exit_code(findings: list[KeyCheck]) -> int:
    results = {finding.result for finding in findings}
    return 1 if "fails" in results else 2 if "unchecked" in results else 0


def _same_rules(root: Path, spec: str, commit: str, baseline: Run) -> KeyCheck:
    try:
        past = rules_at(commit, root, spec)
    except Refusal as refusal:
        return KeyCheck("unchecked", say("The suite does not load at {commit}.", commit=commit[:12]), refusal)
    if past.config_hash == baseline.config_hash:
        return KeyCheck("holds", say("The rules at {commit} are the baseline's.", commit=commit[:12]))
    if past.by_group:
        return KeyCheck(
            "unchecked", say("The hash of the rules covers the owner's groups, which are not here.")
        )
    differ = say(
        "The rules at {commit} are {found}, and the baseline's are {rules}.",
        commit=commit[:12],
        found=past.config_hash,
        rules=baseline.config_hash,
    )
    return KeyCheck("fails", differ)


def _merged(root: Path, commit: str, named: str | None) -> KeyCheck:
    branch = named or git.default_branch(root)
    if not (branch and (tip := _tip(root, branch))):
        return KeyCheck(
            "unchecked", say("The default branch was not found. Fetch it, or name it with --branch.")
        )
    if git.is_ancestor(root, commit, tip):
        return KeyCheck("holds", say("{commit} is on {branch}.", commit=commit[:12], branch=branch))
    if git.is_shallow(root):
        return KeyCheck("unchecked", say("This clone is shallow, so it cannot tell what was merged."))
    return KeyCheck("fails", say("{commit} is not on {branch}.", commit=commit[:12], branch=branch))


def _tip(root: Path, branch: str) -> str | None:
    """The commit at the tip of the default branch.

    The remote's comes first: anybody can commit on a local branch of that name, or push such a tag.
    """
    remote = f"refs/remotes/origin/{branch.removeprefix('origin/')}"
    return git.resolve_commit(root, remote) or git.resolve_commit(root, branch)
