"""What editors and owners may do to a suite: keep its cases, review its answers, and write stand-ins."""

from collections.abc import Callable, Collection

from digline.cases.case_files import CaseFile
from digline.core.cases import Case
from digline.core.document.run import CaseResult
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.threads import Subject
from digline.host.access.reader_acts import ReaderActs
from digline.host.access.suite_view import not_found
from digline.host.cases import case_edits, case_imports, uploads
from digline.host.cases.answer_reviews import ReviewFinding, review_answer
from digline.host.cases.case_imports import Import
from digline.host.cases.misnamed_input import mend_input
from digline.host.cases.uploads import Choices, Reading, Upload
from digline.host.requests.asking import run_now
from digline.host.threads.comments import add_note, discard, rewrite
from digline.host.threads.stand_in_cases import ask_to_try


class EditorActs(ReaderActs):
    def add(self, case: Case, *, reason: str) -> str:
        return case_edits.add_case(self._stored, case, by=self._actor.name, reason=reason)

    def change(self, case_id: str, change: Callable[[Case], Case | None], *, seen: int, reason: str) -> bool:
        """Whether that made a new version."""
        by = self._actor.name
        return (
            case_edits.change_case(self._stored, case_id, change, seen=seen, by=by, reason=reason) is not None
        )

    def set_aside(self, ids: Collection[str], *, reason: str) -> int:
        return case_edits.set_aside(self._stored, ids, by=self._actor.name, reason=reason)

    def mend_input(self) -> None:
        mend_input(self._stored, by=self._actor.name)

    def restore(self, number: int, *, seen: int, reason: str) -> None:
        case_edits.restore_version(self._stored, number, seen=seen, by=self._actor.name, reason=reason)

    def undo(self, number: int, *, seen: int, reason: str) -> None:
        case_edits.undo_version(self._stored, number, seen=seen, by=self._actor.name, reason=reason)

    def run_now(self) -> None:
        if not self.view.exists:
            raise not_found()
        if (served := self.view.served()) and not served.cases_file and not self.view.cases_size().version:
            raise Conflict(say("This suite has no cases yet."), say("Upload them on its Cases page."))
        run_now(self._stored, self._actor)

    def keep_upload(self, name: str, data: bytes, locale: str) -> str:
        return uploads.keep_upload(self._stored, self._actor.name, name, data, locale)

    def upload(self, secret: str) -> Upload | None:
        return uploads.kept_upload(self._stored, self._actor.name, secret)

    def drop_upload(self, secret: str) -> None:
        uploads.drop_upload(self._stored, self._actor.name, secret)

    def read(self, upload: Upload) -> Reading:
        return uploads.read_upload(self._stored, upload)

    def preview(self, file: CaseFile, choices: Choices) -> Import:
        return case_imports.preview_import(
            self._stored,
            file,
            replacing=choices.replacing,
            bringing_back=choices.bringing_back,
            taking_back=choices.taking_back,
        )

    def confirm(self, upload: Upload, file: CaseFile, *, seen: int) -> None:
        done = case_imports.import_cases(
            self._stored,
            file,
            replacing=upload.choices.replacing,
            bringing_back=upload.choices.bringing_back,
            taking_back=upload.choices.taking_back,
            by=self._actor.name,
            reason=upload.reason,
            seen=seen,
        )
        upload.imported, upload.data, upload.name, upload.reason = done.version, b"", "", ""

    def review(
        self, key: str, case: CaseResult, attempt: int, finding: ReviewFinding, *, remark: str
    ) -> None:
        review_answer(self._stored, key, case, attempt, finding, remark=remark, actor=self._actor)

    def add_stand_in(self, subject: Subject, text: str) -> str:
        return add_note(self._stored, self._actor, subject, "stand_in", text)

    def rewrite_stand_in(self, note_id: str, text: str, *, seen: str) -> None:
        rewrite(self._stored, self._actor, self._stand_in(note_id), text, seen=seen)

    def try_stand_in(self, note_id: str) -> None:
        ask_to_try(self._stored, self._actor, self._stand_in(note_id))

    def discard_stand_in(self, note_id: str, *, seen: str) -> None:
        discard(self._stored, self._stand_in(note_id), seen=seen)

    def _stand_in(self, note_id: str) -> str:
        if self.view.threads.note(note_id)[1].kind != "stand_in":
            raise not_found()
        return note_id
