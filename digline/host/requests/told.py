"""What the house is told of a run that the worker made, by the owner's choice."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from digline.core.findings.finding import Finding
from digline.core.gate.bound import Bound, WorseCase, bytes_in_a_request, worse_cases
from digline.core.gate.judgement import Judgement
from digline.core.perimeter.projection import Minter
from digline.core.policy import HouseSees
from digline.core.refusals import Refusal
from digline.host.baselines.approved_checks import approved_run
from digline.host.runs.findings import with_findings
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import read_request_policy
from digline.store.index.summaries import RunSummary, Summaries
from digline.store.name_table.tokens import minting
from digline.store.requests.queue import REQUESTS
from digline.store.requests.worker_state import SERVED
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import TRIALS
from digline.store.threads.check_names import released_names

_USUAL = 1000, 8  # cases and checks, while there is no baseline to count


def house_sees(stored: StoredSuite) -> HouseSees:
    """The least, if the choice cannot be read. `findings` holds back nothing where there is no worker."""
    with suppress(Refusal):
        chosen = read_request_policy(stored).house_sees
        has_worker = any(area.file(stored).exists() for area in (SERVED, REQUESTS)) or TRIALS.keys(stored)
        return "tokens" if chosen == "findings" and not has_worker else chosen
    return "counts"


def known_check_names(stored: StoredSuite) -> dict[str, str]:
    """By their tokens: those that an owner released, and those that were approved with the baseline."""
    approved = approved_run(stored)
    if not (names := approved[1].checks.names if approved else ()):
        return released_names(stored)
    with minting(stored) as mint:
        return released_names(stored) | {mint("check", name): name for name in names}


def told_of_cases(stored: StoredSuite, judgement: Judgement) -> tuple[WorseCase, ...]:
    if judgement.verdict.state != "worse" or house_sees(stored) == "counts":
        return ()
    known = known_check_names(stored)
    with minting(stored) as mint:
        return worse_cases(judgement, partial(mint, "case"), partial(_check_label, known, mint))


def told_discounted(stored: StoredSuite, judgement: Judgement) -> tuple[str, ...]:
    is_told = judgement.verdict.moves.discounted_cases
    return _told_checks(stored, judgement.edits.discounted_checks if is_told else ())


def told_changed_checks(stored: StoredSuite, judgement: Judgement) -> tuple[str, ...]:
    """A commit that is behind the baseline lacks checks that it never removed."""
    edits = judgement.edits
    info = RunDetails(stored, judgement.run.key).info() if edits.proposes and not edits.behind else None
    return _told_checks(stored, info.checks.changed if info else ())


def _told_checks(stored: StoredSuite, names: Sequence[str]) -> tuple[str, ...]:
    if not names or house_sees(stored) == "counts":
        return ()
    known = known_check_names(stored)
    with minting(stored) as mint:
        return tuple(sorted(_check_label(known, mint, name) for name in names))


def told_findings(stored: StoredSuite, judgement: Judgement) -> tuple[Finding, ...]:
    if judgement.baseline is None or house_sees(stored) == "counts":
        return ()
    found, known = with_findings(stored, judgement).findings, known_check_names(stored)
    with minting(stored) as mint:
        return tuple(
            each.renamed(partial(_check_label, known, mint), partial(mint, "group")) for each in found
        )


def _check_label(known: Mapping[str, str], mint: Minter, name: str) -> str:
    """Its name if the house may know that, and otherwise its token."""
    return known.get(token := mint("check", name), token)


def bound_of(stored: StoredSuite) -> Bound:
    policy, (cases, checks) = read_request_policy(stored), _USUAL
    if isinstance(baseline := Summaries(stored).baseline, RunSummary):
        counts = baseline.verdict.run
        cases, checks = counts.cases, -(-counts.checks // max(counts.cases - counts.suspended, 1))
    return Bound(bytes_in_a_request(policy.house_sees, cases, checks), policy.daily_limit)
