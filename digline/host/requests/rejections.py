"""Which changes stand rejected. That lasts through new commits and new runs, until an owner decides again."""

from functools import cached_property

from digline.core.decisions import RecordedDecision
from digline.core.requests import Request
from digline.host.baselines.decisions import decisions_about
from digline.store.base.layout import StoredSuite
from digline.store.requests.queue import reading_queue


class Rejections:
    def __init__(self, stored: StoredSuite) -> None:
        self._stored = stored

    def of(self, request: Request) -> RecordedDecision | None:
        decision, _ = self._last_about(request)
        return decision if decision and decision.disposition == "rejected" else None

    def has_changed_since(self, request: Request) -> bool:
        """Whether it has other files than those that were rejected."""
        return self.of(request) is not None and self._last_about(request)[1] != request.tree

    def of_run(self, key: str) -> RecordedDecision | None:
        with reading_queue(self._stored) as queue:
            requests = list(queue.of_run(key))
        return next(filter(None, map(self.of, requests)), None)

    def _last_about(self, request: Request) -> tuple[RecordedDecision | None, str]:
        """The last decision about its change, and the tree that was decided on."""
        decided = self._decided if request.trial else ()
        found = ((each, other.tree) for each, other in decided if request.is_of_one_change_with(other))
        return next(found, (None, ""))

    @cached_property
    def _decided(self) -> list[tuple[RecordedDecision, Request]]:
        decisions = decisions_about(self._stored)
        if not any(each.disposition == "rejected" for each in decisions):
            return []
        with reading_queue(self._stored) as queue:
            return [
                (each, request) for each in decisions for request in queue.of_run(each.run) if request.trial
            ]
