"""What does this case ask, and what is a right answer to it?"""

from dataclasses import replace

from starlette.responses import Response

from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.cases_view import Change, StoredCase
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import not_found
from digline.host.cases import drafts
from digline.host.cases.drafts import Draft
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, whole_number
from digline.server.views.case_list import list_filters


def blank(context: RequestContext, editor: EditorActs, refusal: Refusal | None = None) -> Response:
    variables = editor.view.cases.columns().inputs
    draft = {**drafts.draft_of(drafts.blank_case("", ()), variables), **typed_draft(context)}
    return _render(context, editor.view, variables, draft, refusal, stored=None)


def add(context: RequestContext, editor: EditorActs) -> Response:
    columns = editor.view.cases.columns()
    try:
        empty = drafts.blank_case(context.field("id"), [*columns.inputs, *columns.mirrors])
        case_id = editor.add(
            drafts.with_draft(empty, columns.inputs, typed_draft(context)), reason=context.field("reason")
        )
    except Refusal as refusal:
        return blank(context, editor, refusal)
    token = editor.view.tokens("case", [case_id])[case_id]
    return context.redirect(context.url_for("case_form", token=token, done="added"))


def page(context: RequestContext, suite: NamedView, refusal: Refusal | None = None) -> Response:
    stored = _stored(context, suite)
    variables = drafts.shown_variables(stored.case, suite.cases.columns().inputs)
    draft, theirs = drafts.draft_of(stored.case, variables), None
    if (seen := whole_number(context.field("seen"))) is not None:
        # A field that was left alone follows what is stored, which someone else may have changed.
        shown = suite.cases.as_seen(stored, seen)
        variables = list(dict.fromkeys([*variables, *drafts.shown_variables(shown, ())]))
        before, now = (drafts.draft_of(each, variables) for each in (shown, stored.case))
        draft = drafts.carried_over(before, now, typed_draft(context))
        theirs = drafts.differences(Change(shown, stored.case)) if seen != stored.version else None
    return _render(
        context,
        suite,
        variables,
        draft,
        refusal,
        stored=stored,
        theirs=theirs,
        added=unless_refused(lambda: suite.added_answers(stored.case.id, version=stored.version), []),
        versions=suite.cases.versions_of(stored.case.id),
        newest=unless_refused(suite.cases.newest_results, []),
    )


def save(context: RequestContext, editor: EditorActs) -> Response:
    case_id, inputs = _stored(context, editor.view).case.id, editor.view.cases.columns().inputs
    act, reason = context.field("act"), context.field("reason")

    def change(shown: Case) -> Case | None:
        if act == "remove":
            return None
        case = drafts.with_draft(shown, drafts.shown_variables(shown, inputs), typed_draft(context))
        if act == "set_aside":
            return drafts.set_aside_for(case, reason)
        return replace(case, suspended=None) if act == "bring_back" else case

    try:
        changed = editor.change(case_id, change, seen=context.number_field("seen"), reason=reason)
        if reason and not changed and context.number_field("seen") == _stored(context, editor.view).version:
            # Enter in the reason presses Save, which may not be what was meant.
            raise Refusal(
                say("Nothing was different, so nothing was saved."),
                say("To set the case aside, press that button."),
            )
    except Refusal as refusal:
        return page(context, editor.view, refusal)
    return context.redirect(context.varied(done="saved" if changed else "same", kept=None))


def _stored(context: RequestContext, suite: NamedView) -> StoredCase:
    if (stored := suite.cases.find(suite.case_id(context.request.path_params["token"]))) is None:
        raise not_found()
    return stored


def typed_draft(context: RequestContext) -> Draft:
    return {name: [str(text) for text in context.form.getlist(name)] for name in context.form}


def _render(
    context: RequestContext,
    suite: NamedView,
    variables: list[str],
    draft: Draft,
    refusal: Refusal | None,
    **values: object,
) -> Response:
    return context.render(
        "case_form",
        status_of(refusal) if refusal else 200,
        suite=suite,
        variables={name: drafts.variable_field(name) for name in variables},
        draft=draft,
        has_right_answer=drafts.has_right_answer,
        question_of=drafts.question_of,
        refusal=refusal,
        groups=suite.cases.groups(),
        needs_label=suite.cases.needs().label,
        along=list_filters(context),
        **values,
    )
