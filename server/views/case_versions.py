"""Who changed the cases, when and why?"""

from functools import partial

from starlette.responses import Response

from digline.cases.derived_ids import is_derived
from digline.core.refusals import Refusal
from digline.host.access.cases_view import counts_of
from digline.host.access.editor_acts import EditorActs
from digline.host.access.named_view import NamedView
from digline.host.cases.drafts import differences, question_of
from digline.host.cases.taking_back import Undoing
from digline.server.errors import status_of
from digline.server.request_context import RequestContext, whole_number


def history(context: RequestContext, suite: NamedView) -> Response:
    page = context.fetched("page", suite.cases.versions)
    return context.render("case_versions", suite=suite, page=page, size=suite.cases_size())


def page(context: RequestContext, suite: NamedView, refusal: Refusal | None = None) -> Response:
    version, size = suite.cases.version(_number(context)), suite.cases_size()
    changes = context.fetched("page", partial(suite.cases.changes_in, version.number))
    plan = _plan(context, suite, version.number) if context.may_use("restore", suite.tenant) else {}
    return context.render(
        "case_version",
        status_of(refusal) if refusal else 200,
        suite=suite,
        version=version,
        size=size,
        page=changes,
        comparable=suite.cases.follows_a_kept_version(version.number),
        tokens=suite.tokens("case", [each.case.id for each in changes.items]),
        plan=plan,
        differences=differences,
        question_of=question_of,
        refusal=refusal,
    )


def restore(context: RequestContext, editor: EditorActs) -> Response:
    try:
        act = editor.undo if (undoes := context.field("act") == "undo") else editor.restore
        act(_number(context), seen=context.number_field("seen"), reason=context.field("reason"))
    except Refusal as refusal:
        return page(context, editor.view, refusal)
    return context.redirect(
        context.url_for("versions", **{"undone" if undoes else "restored": _number(context)})
    )


def _plan(context: RequestContext, suite: NamedView, number: int) -> dict[str, object]:
    """What undoing it would change, or going back to it. Nothing, until one of them is asked about."""
    act = context.field("act") or context.query("act")
    if act not in ("undo", "restore"):
        return {}
    undoing = suite.cases.undoing(number) if act == "undo" else Undoing(suite.cases.back_to(number), {})
    page = context.paged("planned", undoing.changes)
    return {
        "act": act,
        "counts": counts_of(undoing.changes),
        "page": page,
        "spared": undoing.spared,
        "questions": suite.cases.questions(filter(is_derived, undoing.spared)),
        "lost": suite.cases.work_since(number, page.items) if act == "restore" else {},
        "editors": suite.cases.editors_since(number) if act == "restore" else [],
    }


def _number(context: RequestContext) -> int:
    return whole_number(context.request.path_params["number"]) or 0
