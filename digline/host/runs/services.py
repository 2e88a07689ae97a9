"""The services and the models that a run calls: getting them ready, and what they say of themselves."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from digline.core.cases import Case
from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.run.suite import Suite
from digline.run.system_under_test import judge_of
from digline.targets.chat import ChatModel
from digline.targets.http import HttpTarget
from digline.targets.retries import Denials

# One denial may be about its case alone.
_MOST_DENIALS = 3


class Services:
    def __init__(self, suite: Suite, target: object = None) -> None:
        self._suite, self._target = suite, target
        self._service = target if isinstance(target, HttpTarget) else None
        judges = {f"{check.identity} {n}": judge_of(check) for n, check in enumerate(suite.assertions)}
        holders = {"target": target, **judges}
        chats = {place: getattr(holder, "chat", None) for place, holder in holders.items()}
        self._models = {place: chat for place, chat in chats.items() if isinstance(chat, ChatModel)}
        self._denials = Denials()

    @contextmanager
    def prepared(self, settle: Callable[[object], object] = lambda result: result) -> Iterator[Self]:
        """Calls each `preflight` before, and each `close` after. `settle` awaits an async one."""
        cases = [case for case in self._suite.cases if not case.suspended and not case.calibration]
        judges = [chat for place, chat in self._models.items() if place != "target"]
        with ExitStack() as stack:
            for each in (self._target, *judges):
                if callable(close := getattr(each, "close", None)):
                    stack.callback(_closing, close, settle)
            try:
                if callable(preflight := getattr(self._target, "preflight", None)):
                    settle(preflight(cases))
                for judge in judges:
                    judge.preflight()
            except Refusal:
                raise
            except (Exception, SystemExit) as error:
                raise Refusal(say("The target is not ready."), cause=describe(error)) from error
            yield self

    def watched(self, call: Callable[[Case], object]) -> Callable[[Case], object]:
        """The call to the target, with its denials counted."""
        return self._denials.counting()(call)

    def expect_commit(self, commit: str | None) -> None:
        if self._service:
            self._service.expect_commit(commit)

    def require_commit(self) -> None:
        if self._service and self._service.other_commit:
            raise self._service.other_commit

    def require_access(self) -> None:
        """Going on would make errors of all the other cases, in a run that could no longer be resumed."""
        of_judges = [chat.denials for place, chat in self._models.items() if place != "target"]
        for denials in (self._denials, *of_judges):
            if denials.in_a_row >= _MOST_DENIALS:
                raise Refusal(
                    say("The run was stopped, because the target keeps denying access.")
                    if denials is self._denials
                    else say("The run was stopped, because a judge keeps denying access."),
                    say("Renew the credentials or the quota, then go on with: digline run --resume"),
                    cause=denials.why,
                )

    def reported(self) -> dict[str, Mapping[str, Any]]:
        """They say which model they are only by answering. Judges go by their check."""
        reports = {place: chat.reported for place, chat in self._models.items() if chat.reported}
        return (
            reports | {"target": self._service.config} if self._service and self._service.config else reports
        )

    def expect(self, reported: Mapping[str, Mapping[str, Any]]) -> None:
        """Another model's answers are then errors, as they are in one sitting."""
        for place, chat in self._models.items():
            chat.reported = reported.get(place)
        if self._service and "target" in reported:
            self._service.config = reported["target"]


def _closing(close: Callable[[], object], settle: Callable[[object], object]) -> None:
    """The run is stored by now, and stands."""
    try:
        settle(close())
    except Exception as error:
        logging.getLogger("digline").warning(say("Closing the target failed: {cause}", cause=describe(error)))
