"""Marking an answer right or wrong, and which answers to look at first."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from digline.cases.derived_ids import derived_id
from digline.cases.updates import edited
from digline.clock import timestamp
from digline.core.cases import Case
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import CaseResult
from digline.core.events import Reviewed
from digline.core.identity import canonical
from digline.core.outputs import same_value
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal
from digline.host.activity import Actor
from digline.report.pages.answer_pairs import answer_digest
from digline.report.pages.run_report import RunReport
from digline.report.wording.check_wording import attempts
from digline.store.activity_log import ActivityLog
from digline.store.base.layout import StoredSuite
from digline.store.case_versions import add_version, typed_reason
from digline.store.cases.database import STORED_CASES
from digline.store.cases.queries import Change, StoredCases
from digline.store.cases.reviews import CheckOnAnswer, Review, add_review, all_reviews, reviews_of
from digline.store.erasure.guards import writing_run
from digline.store.name_table.erased_ids import ErasedCases
from digline.store.name_table.tokens import minting
from digline.store.runs.details import RunDetails

ReviewFinding = Literal["right", "accept", "wrong"]

FEWEST_TO_TELL = 20  # reviews, before a check's agreement with them means anything


class ReviewTally(NamedTuple):
    """Of a run's worse answers."""

    total: int
    right: int
    wrong: int


def counts_for(review: Review, report: RunReport) -> bool:
    """One of another run does, if it is of the only answer that this run got."""
    return review.run == report.run.key or report.sole_answers.get(review.case_id) == review.answer


def findings_in(stored: StoredSuite, report: RunReport) -> dict[str, bool]:
    """Whether each reviewed answer of a run was last found right, by its case's id."""
    return {
        review.case_id: bool(review.is_right)
        for review in all_reviews(stored)
        if review.case_id in report.status_index and counts_for(review, report)
    }


def tally_of(report: RunReport, findings: Mapping[str, bool]) -> ReviewTally:
    found = list(map(findings.get, report.sections["worse"].ids))
    return ReviewTally(len(found), found.count(True), found.count(False))


def review_answer(
    stored: StoredSuite,
    key: str,
    case: CaseResult,
    attempt: int,
    finding: ReviewFinding,
    *,
    remark: str,
    actor: Actor,
) -> None:
    """`attempt` is the number of the answer that was read. Sent twice, it is recorded once."""
    if not 0 <= attempt < len(case.responses) or case.responses[attempt].output is None:
        raise Refusal(say("This run kept no answer for this case."))
    response, remark = case.responses[attempt], typed_reason(remark)
    answer = answer_of(response)
    if finding == "accept":
        _accept(stored, key, case.case_id, answer, by=actor.name, reason=remark)
    elif finding == "wrong":
        _withdraw(stored, case.case_id, answer, by=actor.name, reason=remark)
    review = Review(
        key, case.case_id, answer_digest(response), finding != "wrong", remark, actor.name, timestamp()
    )
    with writing_run(stored) as erased:
        if erased.token_of(case.case_id):
            raise Conflict(say("A case was being erased while this was read."))
        if review[:-1] not in [last[:-1] for last in reviews_of(stored, case.case_id)[:1]]:
            with minting(stored) as mint:
                token = mint("case", case.case_id)
            event = Reviewed(suite=stored.name, run=key, cases=(token,), right=review.is_right)
            with ActivityLog(stored.root, stored.tenant).recording(event, by=actor.name, at=review.at):
                add_review(stored, review, _checks(case, attempt))


def answer_of(response: RecordedResponse) -> Any:
    text = response.output or ""
    return json.loads(text) if text and response.kind in ("structured", "conversation") else text


def is_accepted(case: Case, answer: object) -> bool:
    return any(_is_answer(each, answer) for each in case.also_accepted)


def _accept(stored: StoredSuite, key: str, case_id: str, answer: Any, *, by: str, reason: str) -> None:
    if not (answer.strip() if isinstance(answer, str) else answer):
        raise Refusal(say("An empty answer cannot be accepted."), say("Mark it as right, or as wrong."))
    ran = info.cases_version if (info := RunDetails(stored, key).info()) else 0

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        if not ((found := present.find(case_id)) and (case := found.present)):
            raise _not_stored()
        if is_accepted(case, answer):
            return []
        if ran and derived_id(present.as_seen(found, ran)) != derived_id(case):
            raise Conflict(
                say("This case now asks something else than it did in this run. Nothing was saved."),
                say("Mark the answer as right, or accept one from a newer run."),
            )
        return [Change(case, edited(case, also_accepted=[*case.also_accepted, answer]))]

    if not STORED_CASES.file(stored).exists():
        raise _not_stored()
    add_version(stored, plan, kind="review", reason=reason, by=by, at=timestamp())


def _withdraw(stored: StoredSuite, case_id: str, answer: Any, *, by: str, reason: str) -> None:
    """An answer that is found wrong after all is no longer accepted."""

    def plan(present: StoredCases, erased: ErasedCases) -> list[Change]:
        if not ((found := present.find(case_id)) and (case := found.present) and is_accepted(case, answer)):
            return []
        kept = [each for each in case.also_accepted if not _is_answer(each, answer)]
        return [Change(case, edited(case, also_accepted=kept))]

    if STORED_CASES.file(stored).exists():
        add_version(stored, plan, kind="review", reason=reason, by=by, at=timestamp())


def _is_answer(accepted: object, answer: object) -> bool:
    return same_value(canonical(accepted, exact=True), answer)


def _not_stored() -> Refusal:
    return Refusal(
        say("This case is not among the stored cases, so no answer can be accepted for it."),
        say("Upload the suite's cases first."),
    )


def _checks(case: CaseResult, attempt: int) -> Sequence[CheckOnAnswer]:
    """A check with an error said nothing, and so did one whose scores cannot be told apart by answer."""
    many = len(case.responses)
    tries = ((v, [v.passed] if many == 1 else attempts(v)) for v in case.verdicts if not v.errored)
    return [CheckOnAnswer(v.assertion_id, v.name, each[attempt]) for v, each in tries if len(each) == many]
