"""Asking: calling the target, and telling an answer from a failure."""

import inspect
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from digline.core.cases import Case, Response
from digline.core.ceilings import DEEPEST
from digline.core.document.parts import CallTotals, ErrorKind
from digline.core.outputs import output_kind
from digline.core.refusals import describe
from digline.core.usage import Call, Usage, metering
from digline.core.validation import is_number, require_positive
from digline.run.concurrency import with_timeout
from digline.run.patience import Patience
from digline.run.totals import spent_on

if TYPE_CHECKING:
    from digline.run.event_loop import EventLoop

Target = Callable[[Case], Response | Awaitable[Response]]


class Fault(NamedTuple):
    """Why a case has no answer to judge."""

    kind: ErrorKind
    reason: str


class Answers(NamedTuple):
    """What asking one case gave, and what it cost."""

    responses: Sequence[Response] = ()
    spent: CallTotals | None = None
    fault: Fault | None = None  # why there are no responses, or why some are `missing`
    missing: int = 0
    retried: int = 0  # the answers whose first call failed


Ask = Callable[[Case, int], Answers]  # for that many answers


class Attempt(NamedTuple):
    """One call to the target, and the calls to models that it made."""

    answer: Response | Fault
    calls: Sequence[Call]


def ask_target(
    call: Callable[[Case], object], case: Case, count: int, patience: Patience | None = None
) -> Answers:
    """Call the target in this process."""
    return ask_with(partial(attempt, call), case, count, patience)


def ask_with(
    once: Callable[[Case], Attempt], case: Case, count: int, patience: Patience | None = None
) -> Answers:
    """Get `count` answers. Without `patience`, one failed call ends the case."""
    responses: list[Response] = []
    calls: list[Call] = []
    fault, retried = None, 0

    def ask() -> Response | Fault:
        answer, made = once(case)
        calls.extend(made)
        return answer

    for _ in range(count):
        answer, again = patience(ask, lambda each: isinstance(each, Fault)) if patience else (ask(), False)
        retried += again
        if isinstance(answer, Response):
            responses.append(answer)
        elif patience is None:
            return Answers((), spent_on(calls), answer)
        else:
            fault = answer
    return Answers(responses, spent_on(calls), fault, count - len(responses), retried)


def attempt(call: Callable[[Case], object], case: Case) -> Attempt:
    with metering() as noted:
        answer = _answer(call, case)
    return with_its_calls(answer, noted)


def with_its_calls(answer: Response | Fault, noted: Sequence[Call]) -> Attempt:
    if isinstance(answer, Fault):  # a call that failed may have been billed all the same
        return Attempt(answer, noted or [Call(seen=False)])
    return Attempt(answer, [Call(answer.usage, answer.cost_usd), *(each for each in noted if not each.seen)])


class Caller(ExitStack):
    """Calls a plain or an async target from any thread. All async calls share one event loop."""

    def __init__(self, target: Target | None, timeout: float | None = None) -> None:
        super().__init__()
        if timeout is not None:
            require_positive("timeout", timeout)
        self._target = target
        self._timeout = timeout
        self._loop: EventLoop | None = None
        self._starting = threading.Lock()

    def __call__(self, case: Case) -> object:
        assert self._target is not None
        answer = (
            self._target(case) if self._timeout is None else with_timeout(self._timeout, self._target, case)
        )
        return answer if isinstance(answer, Response) else self.settle(answer, self._timeout)

    def settle(self, result: object, timeout: float | None = None) -> object:
        """The result of one of the target's methods, awaited if it is async."""
        if not inspect.isawaitable(result):
            return result
        from digline.run.event_loop import EventLoop

        with self._starting:
            if self._loop is None:
                self._loop = EventLoop()
                self.callback(self._loop.close)
        return self._loop.wait_for(result, timeout)


def _answer(call: Callable[[Case], object], case: Case) -> Response | Fault:
    try:
        answer = call(case)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # an exit or a cancellation is the target's too
        return Fault("raised", f"the target raised {describe(error)}")
    return checked(answer)


def checked(answer: object) -> Response | Fault:
    """What a target returned, if it is a response that the checks can read."""
    if not isinstance(answer, Response):
        return Fault("shape", f"the target returned {type(answer).__name__}, not a Response")
    amounts = (answer.cost_usd, answer.latency_ms)
    sound = {
        "output is not text, a mapping or messages": output_kind(answer.output) is not None,
        "cost or latency is not a number from zero up": all(a is None or _is_amount(a) for a in amounts),
        "usage is not a Usage": isinstance(answer.usage, Usage | None),
        "metadata is not a mapping": isinstance(answer.metadata, Mapping),
        "context is not a list of texts": isinstance(answer.context, list | tuple)
        and all(isinstance(passage, str) for passage in answer.context),
        f"nesting is over {DEEPEST} levels": not (
            any(map(_too_deep, (answer.output, answer.input, answer.metadata)))
        ),
    }
    return next((Fault("shape", f"the response's {fault}") for fault, ok in sound.items() if not ok), answer)


def _is_amount(value: object) -> bool:
    return is_number(value) and value >= 0


def _too_deep(value: object, room: int = DEEPEST) -> bool:
    if isinstance(value, str) or not isinstance(value, Mapping | list | tuple):
        return False
    parts = value.values() if isinstance(value, Mapping) else value
    return room == 0 or any(_too_deep(part, room - 1) for part in parts)
