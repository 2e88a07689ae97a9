"""Which cases does this suite have?"""

from collections.abc import Mapping
from functools import partial

from starlette.responses import Response

from digline.cases.cells import text_of_value
from digline.cases.export import blank_workbook
from digline.cases.xlsx import MEDIA_TYPE
from digline.core.phrases import say
from digline.core.refusals import Conflict, Refusal, unless_refused
from digline.core.validation import require_segment
from digline.host.access.cases_view import MOST_COUNTED, NewestResults, Wanted
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.access.suite_view import SuiteView
from digline.host.cases.drafts import question_of
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, attachment, whole_number
from digline.server.searches import search_code, search_text, with_address

LIST_FILTERS = ("find", "state", "group", "result")  # they go along from the list to a case, and back
_MOST_GROUPS = 200


def page(context: RequestContext, suite: SuiteView, refusal: Refusal | None = None) -> Response:
    size = suite.cases_size()
    if not isinstance(suite, NamedView):
        return context.render("case_count", suite=suite, size=size)
    if not size.version:
        return context.render("no_cases", suite=suite)
    faults: list[Refusal] = []
    newest = unless_refused(suite.cases.newest_results, faults) or NewestResults()
    groups = _group_tokens(suite)
    text = search_text(context, suite)
    wanted = _wanted(context, groups, text or "", newest)
    found = context.fetched("page", partial(suite.cases.matching, wanted))
    return context.render(
        "case_list",
        status_of(refusal) if refusal else 200,
        refusal=refusal,
        suite=suite,
        size=size,
        page=found,
        tokens=suite.tokens("case", [each.case.id for each in found.items]),
        question_of=question_of,
        text_of=text_of_value,
        newest=newest,
        groups=groups,
        wanted=wanted,
        narrowed=wanted != Wanted(),
        uncounted=found.total > MOST_COUNTED,
        search_gone=text is None,
        along=list_filters(context),
        faults=faults,
    )


def _group_tokens(suite: NamedView) -> Mapping[str, str]:
    return suite.tokens("group", suite.cases.groups()[:_MOST_GROUPS])


def _wanted(context: RequestContext, groups: Mapping[str, str], text: str, newest: NewestResults) -> Wanted:
    result, group = context.query("result"), context.query("group")
    return Wanted(
        text,
        context.query("state"),
        # A token that names no group matches no case.
        group and next((name for name, token in groups.items() if token == group), "\0"),
        newest.having(result) if result else None,
    )


def selection(context: RequestContext, editor: EditorActs) -> Response:
    """Where the form comes back to, after a sign-in."""
    return page(context, editor.view)


def set_aside(context: RequestContext, editor: EditorActs) -> Response:
    """The ticked cases, or all that the list's filters leave, if those are as many as were shown."""
    suite = editor.view
    try:
        ids = [suite.case_id(str(token)) for token in context.form.getlist("case")]
        if every := whole_number(context.field("every")):
            text = search_text(context, suite) or ""
            wanted = _wanted(context, _group_tokens(suite), text, suite.cases.newest_results())
            found, total = suite.cases.matching(wanted, 0, MOST_COUNTED)
            if total != every:
                raise Conflict(
                    say("Other cases match now. Nothing was changed."),
                    say("Check the list, and send it again."),
                )
            ids = [each.case.id for each in found]
        if not ids:
            raise Refusal(say("No case is ticked."), say("Tick those to set aside."))
        count = editor.set_aside(dict.fromkeys(ids), reason=context.field("reason"))
    except Refusal as refusal:
        return page(context, suite, refusal)
    return context.redirect(context.url_for("cases", **list_filters(context), set_aside=str(count)))


def mend_input(context: RequestContext, editor: EditorActs) -> Response:
    editor.mend_input()
    return context.redirect(context.url_for("cases", renamed="1"))


def search(context: RequestContext, suite: SuiteView) -> Response:
    """Posted, because what is typed may be a name. The address gets a code in its place."""
    context.take_as_query("state", "group", "result", find=search_code(context, suite), kept="", page="")
    if not context.is_in_place:
        return context.redirect(context.varied())
    return with_address(context, page(context, suite), LIST_FILTERS)


def workbook(context: RequestContext, suite: NamedView) -> Response:
    return _export(context, suite, ".xlsx", MEDIA_TYPE)


def as_json(context: RequestContext, suite: NamedView) -> Response:
    return _export(context, suite, ".json", "application/json")


def blank(context: RequestContext, editor: EditorActs) -> Response:
    columns = editor.view.cases.columns()
    return attachment(
        blank_workbook(columns.inputs, columns.mirrors), MEDIA_TYPE, f"{editor.view.name}-cases.xlsx"
    )


def new_suite(context: RequestContext, tenant: str) -> Response:
    """Nothing is stored until it has a case, so a mistyped name leaves nothing behind."""
    name, faults = context.query("name").strip(), list[Refusal]()
    if name and unless_refused(lambda: require_segment("name", name), faults):
        return context.redirect(context.url_for("cases", suite=name))
    return context.render("new_suite", 400 if faults else 200, tenant=tenant, faults=faults)


def list_filters(context: RequestContext) -> dict[str, str | None]:
    return {name: context.query(name) or None for name in (*LIST_FILTERS, "page")}


def _export(context: RequestContext, suite: NamedView, ending: str, media_type: str) -> Response:
    number = whole_number(context.query("version")) or suite.cases_size().version
    return attachment(
        suite.cases.exported(number, ending), media_type, f"{suite.name}-cases-{number}{ending}"
    )
