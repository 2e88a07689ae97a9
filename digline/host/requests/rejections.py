"""Which changes stand rejected. Neither a new run nor an update from the branch ends that."""

from functools import cached_property

from digline.core.decisions import RecordedDecision
from digline.core.requests import Request
from digline.host.baselines.decisions import decisions_about
from digline.store.base.layout import StoredSuite
from digline.store.requests.queue import reading_queue


class Rejections:
    """The last decision about what a request proposes is the one that counts."""

    def __init__(self, stored: StoredSuite) -> None:
        self._stored = stored

    def of(self, request: Request) -> RecordedDecision | None:
        found = self._decided if request.trial else ()
        last = next((decision for trees, decision in found if trees & request.proposes), None)
        return last if last and last.disposition == "rejected" else None

    def of_run(self, key: str) -> RecordedDecision | None:
        with reading_queue(self._stored) as queue:
            requests = list(queue.of_run(key))
        return next(filter(None, map(self.of, requests)), None)

    @cached_property
    def _decided(self) -> list[tuple[set[str], RecordedDecision]]:
        decisions = decisions_about(self._stored)
        if not any(each.disposition == "rejected" for each in decisions):
            return []
        with reading_queue(self._stored) as queue:
            return [
                (request.proposes, each)
                for each in decisions
                for request in queue.of_run(each.run)
                if request.trial
            ]
