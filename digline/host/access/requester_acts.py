"""What an API token may do if it was made to request runs."""

from digline.core.refusals import Forbidden, Refusal
from digline.core.requests import full_commit
from digline.host.access.projected_view import ProjectedView, withheld
from digline.host.activity import Actor
from digline.host.requests.asking import ask_as_house
from digline.host.runs.labels import require_label
from digline.store.layout import StoredSuite


class RequesterActs:
    def __init__(self, stored: StoredSuite, actor: Actor) -> None:
        self._stored = stored
        self._actor = actor
        self.view = ProjectedView(stored)

    def ask(self, commit: str, label: str, *, again: bool) -> str:
        """Returns the request's id."""
        commit, label = full_commit(commit), require_label(label)
        try:
            return ask_as_house(self._stored, self._actor, commit, label, again=again).id
        except Forbidden:
            raise
        except Refusal as refusal:  # which may name a file of the store
            raise withheld(type(refusal)) from None
