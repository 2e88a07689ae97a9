"""Was my file understood, and what would it change?"""

import os
from functools import partial

from starlette.responses import Response

from digline.cases.cells import text_of_value
from digline.core.ceilings import CASES_UPLOAD, MEGABYTE
from digline.core.identity import canonical, digest
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.host.access.editor_acts import EditorActs
from digline.host.cases.column_roles import is_a_role, offered_inputs
from digline.host.cases.drafts import differences, question_of
from digline.host.cases.uploads import KEPT_MINUTES, Choices, Upload
from digline.server.errors import status_of
from digline.server.forms import uploaded, uploaded_name
from digline.server.request_context import RequestContext, whole_number

_SHOWN_OF_EACH_KIND = 10


def form(context: RequestContext, editor: EditorActs, refusal: Refusal | None = None) -> Response:
    return context.render(
        "case_upload",
        status_of(refusal) if refusal and context.request.method == "POST" else 200,
        suite=editor.view,
        refusal=refusal,
        megabytes=CASES_UPLOAD.most(os.environ) // MEGABYTE,
    )


def receive(context: RequestContext, editor: EditorActs) -> Response:
    name, data = uploaded_name(context.form, "file")[-200:], uploaded(context.form, "file")
    if not data:
        empty = say("{path} is empty.", path=name) if name else say("No file was chosen.")
        return form(context, editor, Refusal(empty, say("Choose the file that holds the cases.")))
    return context.redirect(context.url_for("preview", ticket=editor.keep_upload(name, data, context.locale)))


def preview(context: RequestContext, editor: EditorActs, refusal: Refusal | None = None) -> Response:
    if isinstance(upload := _waiting(context, editor), Response):
        return upload
    if context.form and not refusal:  # kept through a sign-in
        _take_choices(context, editor, upload)
    reading, plan = editor.read(upload), None
    faults = [reading.refusal] if reading.refusal else []
    if file := reading.file:
        plan = unless_refused(lambda: editor.preview(file, upload.choices), faults)
    changes = sorted(plan.changes, key=lambda each: each.case.id not in plan.undoing) if plan else []
    kinds = {
        "added": [each for each in changes if each.before is None],
        "changed": [each for each in changes if each.before and each.after],
        "removed": [each for each in changes if each.after is None],
    }
    return context.render(
        "case_preview",
        status_of(refusal) if refusal else 200,
        suite=editor.view,
        upload=upload,
        reading=reading,
        plan=plan,
        inputs=offered_inputs(needs := editor.view.cases.needs()),
        knows_inputs=bool(needs.inputs),
        pages={kind: context.paged(kind, each, _SHOWN_OF_EACH_KIND) for kind, each in kinds.items()},
        shown=digest(canonical(upload.choices)),
        differences=differences,
        question_of=question_of,
        text_of=text_of_value,
        refusal=refusal,
        faults=faults,
    )


def submit(context: RequestContext, editor: EditorActs) -> Response:
    if context.field("act") == "cancel":
        editor.drop_upload(context.request.path_params["ticket"])
        return context.redirect(context.url_for("cases"))
    if isinstance(upload := _waiting(context, editor), Response):
        return upload
    _take_choices(context, editor, upload)
    here = partial(context.url_for, "preview", ticket=context.request.path_params["ticket"])
    if context.field("act") != "import":
        return context.redirect(here())
    # Only what was shown is imported.
    if digest(canonical(upload.choices)) != context.field("shown") or not (file := editor.read(upload).file):
        return context.redirect(here(again=1))
    try:
        editor.confirm(upload, file, seen=context.number_field("seen"))
    except Refusal as refusal:
        return preview(context, editor, refusal)
    return context.redirect(context.url_for("cases", imported=upload.imported))


def _waiting(context: RequestContext, editor: EditorActs) -> Upload | Response:
    if (upload := editor.upload(context.request.path_params["ticket"])) is None:
        gone = say(
            "That file is no longer kept. An upload waits for {n} minutes, and not beyond an erasure.",
            n=KEPT_MINUTES,
        )
        return form(context, editor, Refusal(gone, say("Choose it again.")))
    if upload.imported is not None:
        return context.redirect(context.url_for("cases", imported=upload.imported))
    return upload


def _take_choices(context: RequestContext, editor: EditorActs, upload: Upload) -> None:
    """Each column's choice comes beside what was guessed. Those made for another header count for nothing."""
    sheet = context.field("sheet") or None
    pairs = zip(context.form.getlist("role"), context.form.getlist("guessed"), strict=False)
    needs = editor.view.cases.needs()
    roles = {
        n: str(new) for n, (new, guessed) in enumerate(pairs) if new != guessed and is_a_role(str(new), needs)
    }
    same_sheet = context.field("sheet") == context.field("sheet_shown")
    line = (whole_number(context.field("header_line")) or 0) if same_sheet else 0
    upload.choices = Choices(
        sheet,
        roles if same_sheet and line == upload.choices.header_line else {},
        bool(context.field("replace")),
        bool(context.field("bring_back")),
        line,
        tuple(context.fields("take_back")),
    )
    upload.reason = context.field("reason")
