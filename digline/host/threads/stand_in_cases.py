"""A made-up case that fails as a real one does: writing it, and having it tried."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from digline.cases.cells import value_like
from digline.cases.derived_ids import inputs_of
from digline.cases.stand_in_texts import rows_of, to_stand_in
from digline.cases.stored_form import case_from_text
from digline.clock import timestamp
from digline.core.cases import LIST_FIELDS, Case
from digline.core.document.parts import RecordedResponse
from digline.core.document.run import CaseResult
from digline.core.events import StandInTried
from digline.core.findings.finder import chosen_answer
from digline.core.findings.finding import Kind
from digline.core.findings.kinds import Wrong, kind_of
from digline.core.phrases import Phrase, say
from digline.core.refusals import Conflict, Refusal
from digline.core.threads import Likeness, Subject
from digline.core.verdicts import Status
from digline.host.activity import Actor
from digline.host.cases.drafts import Draft, blank_case, shown_variables, with_draft
from digline.host.threads.comments import change_draft, read_note
from digline.host.threads.guard_sources import present_cases
from digline.host.threads.subjects import case_id_of, event_fields
from digline.store.base.layout import StoredSuite
from digline.store.requests.worker_state import read_served
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import read_run
from digline.store.threads.notes import Attempt, Note

LONGEST_STAND_IN = 20_000
_SHOWN = ("vars", "expected", "context", "label", *LIST_FIELDS)


@dataclass(frozen=True, slots=True)
class Original:
    """The real case, as far as the store has it, and how it did in that run."""

    case: Case
    result: CaseResult
    commit: str | None

    @property
    def variables(self) -> list[str]:
        return shown_variables(self.case, ()) or ([] if self.case.turns else ["question"])

    def variables_with(self, stand_in: str) -> list[str]:
        """And those that were added to it."""
        added = (
            row.name for row in rows_of(stand_in) if row.field == "vars" and row.name not in self.case.vars
        )
        return list(dict.fromkeys([*self.variables, *added]))


def original_of(stored: StoredSuite, subject: Subject) -> Original:
    case_id = case_id_of(stored, subject)
    run = read_run(stored, subject.run)
    if (result := next((each for each in run.results if each.case_id == case_id), None)) is None:
        raise Conflict(
            say("This case has been erased, so it can have no stand-in.")
            if subject.token
            else say("The run no longer has this finding.")
        )
    fields = RunDetails(stored, run.key).fields([result.case_id]).get(result.case_id, {})
    present = () if "vars" in fields else present_cases(stored)  # a run without answers keeps no question
    kept = {"id": case_id, **{name: value for name, value in fields.items() if name in _SHOWN}}
    case = next((each for each in present if each.id == case_id), None) or case_from_text(json.dumps(kept))
    return Original(case, result, run.git_commit)


def typed_stand_in(original: Original, variables: Sequence[str], typed: Draft) -> str:
    """It takes from the real case the names of its variables and their kinds of value, and no text."""
    case = with_draft(blank_case("", [*original.case.vars, *variables]), variables, typed)
    real = original.case
    values = {name: value_like(real.vars.get(name), text) for name, text in case.vars.items()}
    expected = case.expected and value_like(real.expected, case.expected)
    case = replace(case, vars=values, expected=expected)
    if not (inputs_of(case) or case.turns):
        raise Refusal(say("The stand-in asks nothing."), say("Write a made-up question."))
    if len(text := to_stand_in(case)) > LONGEST_STAND_IN:
        raise Refusal(
            say(
                "The stand-in has {n} characters, and the limit is {most}.",
                n=len(text),
                most=LONGEST_STAND_IN,
            ),
            say("Shorten the text, and send it again."),
        )
    return text


def why_untriable(stored: StoredSuite, original: Original) -> Phrase | None:
    if read_served(stored) is None:
        return say("No worker serves this suite, so a stand-in cannot be tried.")
    if not re.fullmatch("[0-9a-f]{40}", original.commit or ""):
        return say("This run was not made from a commit as it stands, so a stand-in cannot be tried on it.")
    return None


def ask_to_try(stored: StoredSuite, actor: Actor, note_id: str) -> None:
    """It is no request, so the house does not see it in the queue."""
    subject, _ = read_note(stored, note_id)
    if why := why_untriable(stored, original_of(stored, subject)):
        raise Conflict(why, say("It can still be released, marked as untried."))

    def change(note: Note) -> Note:
        if note.attempt and not note.attempt.finished_at:
            return note
        actor.record(stored.tenant, StandInTried(**event_fields(stored, subject, note.id)))
        return structs.replace(note, attempt=Attempt(actor.name, timestamp()))

    change_draft(stored, note_id, change)


def troubles(result: CaseResult) -> dict[tuple[str, Status], str]:
    """The name of each check that it did not pass, by the check's identity and what it said."""
    return {(each.assertion_id, each.status): each.name for each in result.verdicts if not each.passed}


def likeness_of(real: CaseResult, made_up: CaseResult, approved: Sequence[RecordedResponse]) -> Likeness:
    """The same checks must fail, and the two answers must differ from the approved one in the same way."""
    if not troubles(made_up):
        return "passes"
    kinds = {kind for case in (real, made_up) if (kind := _kind(case, approved))}
    return "same" if troubles(made_up).keys() == troubles(real).keys() and len(kinds) < 2 else "different"


def _kind(case: CaseResult, approved: Sequence[RecordedResponse]) -> Kind | None:
    failed = {identity for identity, _ in troubles(case)}
    if (answer := chosen_answer(min, case.responses, case, failed)) is None:
        return None
    kind = kind_of(Wrong((), next(iter(approved), None), answer))
    # A made-up question has numbers and a length of its own.
    return "other" if kind in ("number", "longer", "shorter") else kind
