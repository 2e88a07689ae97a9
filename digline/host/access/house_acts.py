"""What the house may do: request runs with a token that was made for it, and write in threads."""

from collections.abc import Iterator
from contextlib import contextmanager

from digline.core.refusals import Forbidden, Refusal
from digline.core.requests import change_name, full_commit
from digline.core.threads import Subject, require_message
from digline.host.access.projected_view import ProjectedView, withheld
from digline.host.access.suite_view import not_found
from digline.host.activity import Actor
from digline.host.requests.asking import ask_as_house
from digline.host.runs.labels import require_label
from digline.host.threads import questions
from digline.host.threads.subjects import Overtaken, finding_of
from digline.store.base.layout import StoredSuite


class HouseActs:
    def __init__(self, stored: StoredSuite, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor
        self.view = ProjectedView(stored)

    def write(self, reference: str, token: str, typed: str) -> Subject:
        text = require_message(typed)
        subject = self.view.threads.subject(reference, token)
        with _telling_little():
            # Under `counts`, the answer would tell the house of the run.
            if (
                subject.case != subject.token
                and self.view.house_sees != "counts"
                and not finding_of(self._stored, subject)
            ):
                raise not_found()
            questions.ask(self._stored, self._actor, subject, text)
        return subject

    def close(self, subject: Subject, seen: str) -> None:
        with _telling_little():
            questions.close_as_house(self._stored, subject, seen)


class RequesterActs(HouseActs):
    def ask(self, commit: str, label: str, *, again: bool, change: str) -> str:
        """Returns the request's id."""
        commit, label, change = full_commit(commit), require_label(label), change_name(change)
        with _telling_little():
            return ask_as_house(self._stored, self._actor, commit, label, again=again, change=change).id


@contextmanager
def _telling_little() -> Iterator[None]:
    try:
        yield
    except (Forbidden, Overtaken):
        raise
    except Refusal as refusal:  # which may name a file of the store
        raise withheld(type(refusal)) from None
