"""A case as the texts of a form, and the case that the typed texts make."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from digline.cases.cells import as_read, cell_of, field_from, mirrors, text_of_value, value_like
from digline.cases.columns import is_answer, is_question, list_named
from digline.cases.derived_ids import inputs_of
from digline.cases.merging import SETS, merged_items
from digline.cases.records import NO_ID
from digline.cases.stored_form import case_to_json
from digline.cases.updates import edited
from digline.core.cases import Case, Variables
from digline.core.identity import digest
from digline.core.outputs import nfc
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.runs.reports import FieldEdit, readable
from digline.report.visible import on_a_page
from digline.store.cases.queries import Change

# The texts of each field: one, or for a field with a box for each item, any number.
Draft = Mapping[str, Sequence[str]]

ITEMISED = ("also_accepted", "turns", "context")
PHRASES = ("must_say", "must_not_say")
SINGLE = ("expected", "group", "label")
NEW_VARIABLE = ("variable_name", "variable_text")


def variable_field(name: str) -> str:
    """A name may hold what a browser would not send back."""
    return f"var-{digest(name)}"


def shown_variables(case: Case, of_the_others: Collection[str]) -> list[str]:
    """Its own and those that other cases have, apart from a column that only mirrors a field."""
    others = (
        name for name in of_the_others if name in case.vars or not (is_answer(name) or list_named(name))
    )
    own = dict(case.vars)
    return [
        name
        for name in dict.fromkeys([*others, *own])
        if not mirrors(case, name) or (name in of_the_others and not own.get(name))
    ]


def draft_of(case: Case, variables: Iterable[str]) -> Draft:
    own = dict(case.vars)
    return {
        **{variable_field(name): [cell_of("", own.get(name))] for name in variables},
        **{name: [cell_of("", getattr(case, name))] for name in SINGLE},
        **{name: ["\n".join(getattr(case, name))] for name in PHRASES},
        **{name: [text_of_value(item) for item in getattr(case, name)] for name in ITEMISED},
    }


def retyped(shown: Draft, typed: Draft) -> Draft:
    """The fields that were sent with other texts than they showed."""
    return {name: texts for name, texts in typed.items() if _as_sent(texts) != _as_sent(shown.get(name, ()))}


def carried_over(shown: Draft, theirs: Draft, typed: Draft) -> Draft:
    """Someone else's case with what was typed meanwhile. In a list, both people's changes hold."""
    draft = {**theirs, **(mine := retyped(shown, typed))}
    for name in mine.keys() & SETS:
        lists = (
            _as_sent("".join(each[name]).split("\n") if name in PHRASES else each[name])
            for each in (shown, theirs, mine)
        )
        if shown[name] != theirs[name]:
            items = merged_items(*lists)
            draft[name] = ["\n".join(items)] if name in PHRASES else items
    return draft


def with_draft(case: Case, variables: Sequence[str], typed: Draft) -> Case:
    """A field that was left alone stays exactly as it is, whatever a browser made of its text."""
    changed = {
        name: _as_sent(texts, hidden=False)
        for name, texts in retyped(draft_of(case, variables), typed).items()
    }
    fields = {
        name: _value(case, name, changed[name]) for name in (*SINGLE, *PHRASES, *ITEMISED) if name in changed
    }
    own = dict(case.vars)
    for name in variables:
        if (texts := changed.get(variable_field(name))) is not None:
            own[name] = value_like(own.get(name), "".join(texts))
    name, text = ("".join(changed.get(each, ())) for each in NEW_VARIABLE)
    if text and not name:
        raise Refusal(say("The other input has no name."), say("Write its name, or take its text out."))
    return edited(case, vars=own | ({name: text} if name else {}), **fields)


def blank_case(case_id: str, variables: Iterable[str]) -> Case:
    """With every variable that the others have, as a row that is added to their table would be."""
    return Case(nfc(case_id.strip()) or NO_ID, Variables(dict.fromkeys(variables, "")))


def set_aside_for(case: Case, reason: str) -> Case:
    """A table would read a mere `no` or `ok` as a case that is in use."""
    if not field_from("suspended", reason):
        raise Refusal(say("The reason is missing."), say("Write why this case is set aside."))
    return replace(case, suspended=as_read(reason).strip())


def has_right_answer(case: Case) -> bool:
    return case.expected is not None or any((case.must_say, case.must_not_say, case.also_accepted))


def differences(change: Change) -> list[FieldEdit]:
    before, after = (_texts(case) for case in change)
    names = dict.fromkeys([*before, *after])
    return [
        FieldEdit(name, old, new)
        for name in names
        if (old := before.get(name, "")) != (new := after.get(name, ""))
    ]


def question_of(case: Case) -> str:
    """On one line or a few, to know the case by."""
    inputs = dict(sorted(inputs_of(case).items(), key=lambda each: not is_question(each[0])))
    lines = inputs.values() if len(inputs) == 1 else (f"{name}: {text}" for name, text in inputs.items())
    return "\n".join([*case.turns, *lines])


def _texts(case: Case | None) -> dict[str, str]:
    if case is None:
        return {}
    own = {name: value for name, value in case_to_json(case).items() if name != "id"}
    own["vars"] = {
        name: value for name, value in case.vars.items() if value != "" and not mirrors(case, name)
    }
    return {name: readable(value) for name, value in own.items()}


def _value(case: Case, field: str, texts: list[str]) -> Any:
    if field == "also_accepted":
        earlier = {as_read(text_of_value(each)).strip(): each for each in case.also_accepted}
        return [earlier.get(text, text) for text in texts]
    if field in ITEMISED:
        return texts
    if field in PHRASES:
        return [item for line in "".join(texts).split("\n") if (item := line.strip())]
    if not texts:
        return None
    return value_like(case.expected, texts[0]) if field == "expected" else nfc(texts[0])


def _as_sent(texts: Sequence[str], *, hidden: bool = True) -> list[str]:
    """With `hidden`, such characters are spelt out, as a page shows them."""
    return [tidy for text in texts if (tidy := as_read(on_a_page(text) if hidden else text).strip())]
