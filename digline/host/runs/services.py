"""The services and the models that a run calls: getting them ready, and what they say of themselves."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from digline.core.cases import Case
from digline.core.document.run import CaseResult, Run
from digline.core.phrases import say
from digline.core.policy import Policy
from digline.core.refusals import Refusal, describe
from digline.core.scores import Scored
from digline.run.asking import Caller, Target
from digline.run.gates import Steps, steps_for
from digline.run.patience import Patience
from digline.run.suite import Suite
from digline.run.system_under_test import judge_of
from digline.targets.chat import ChatModel
from digline.targets.http import HttpTarget
from digline.targets.retries import Denials, may_clear, with_retries

# One denial may be about its case alone.
_MOST_DENIALS = 3


class Services:
    """A suite's target and judges. Use them inside `prepared`."""

    def __init__(
        self,
        suite: Suite,
        target: Target | None = None,
        *,
        timeout: float | None = None,
        retries: int = 0,
        with_judges: bool = True,
    ) -> None:
        self._suite, self._target, self._retries = suite, target, retries
        self._caller = Caller(target, timeout)
        self._service = target if isinstance(target, HttpTarget) else None
        judges = {f"{check.identity} {n}": judge_of(check) for n, check in enumerate(suite.assertions)}
        holders = {"target": target, **(judges if with_judges else {})}
        chats = {place: getattr(holder, "chat", None) for place, holder in holders.items()}
        self._models = {place: chat for place, chat in chats.items() if isinstance(chat, ChatModel)}
        self._denials = Denials()
        self.call = self._denials.counting()(self._call)

    @contextmanager
    def prepared(self, commit: str | None = None, cases: Sequence[Case] | None = None) -> Iterator[Self]:
        """Calls each `preflight` before, and each `close` after. A service has to be of this `commit`."""
        settle = self._caller.settle
        cases = [case for case in cases or self._suite.cases if not case.suspended and not case.calibration]
        judges = [chat for place, chat in self._models.items() if place != "target"]
        with self._caller, ExitStack() as stack:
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
            if self._service:
                self._service.expect_commit(commit)
            yield self

    @property
    def default_jobs(self) -> int:
        return getattr(self._target, "DEFAULT_JOBS", 1)

    def steps(self, policy: Policy, baseline: Run | None, settled: Iterable[CaseResult] = ()) -> Steps:
        patience = Patience(self.is_futile)
        return steps_for(self._suite, self.call, policy, baseline, settled=settled, patience=patience)

    def is_futile(self) -> bool:
        """Whether the last failure is one that no repeat can mend."""
        is_other_commit = bool(self._service and self._service.other_commit)
        return is_other_commit or any(each.in_a_row for each in self._all_denials())

    def require_sound(self, scored: Scored) -> None:
        """Call this before a case is written down."""
        self.require_commit()
        if scored.later and scored.result.errored:  # it could not be asked for again
            self.require_access()

    def require_commit(self) -> None:
        if self._service and self._service.other_commit:
            raise self._service.other_commit

    def _all_denials(self) -> list[Denials]:
        return [self._denials, *(chat.denials for place, chat in self._models.items() if place != "target")]

    def _call(self, case: Case) -> object:
        if not self._retries:
            return self._caller(case)
        return with_retries(lambda: self._caller(case), self._retries, may_clear)[0]

    def require_access(self) -> None:
        """Going on would make errors of all the other cases, in a run that could no longer be resumed."""
        for denials in self._all_denials():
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
        """Another model's answers are then errors, as they are in a run that was not interrupted."""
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
