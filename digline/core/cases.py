"""A question put to the target, and the target's answer."""

import re
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from digline.core.identity import ADDED_LATER
from digline.core.outputs import Output, nfc
from digline.core.phrases import say
from digline.core.usage import Usage
from digline.core.validation import invalid, is_number, require_choice, require_text

Label = Literal["positive", "negative"]
LIST_FIELDS = ("must_say", "must_not_say", "also_accepted", "turns")


class Variables(dict[str, Any]):
    """The variables of a case that people keep: `q` finds `Q`, unless two names differ only so."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        if (found := self._spelt(name)) is None:
            raise KeyError(name)
        return self[found]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or self._spelt(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def _spelt(self, name: object) -> str | None:
        alike = [own for own in self if folded_name(own) == folded_name(str(name))]
        return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=1024)
def folded_name(name: str) -> str:
    """The name of a column, however it is capitalised or spaced."""
    return re.sub(r"[\s_-]+", "", nfc(name)).casefold()


@dataclass(frozen=True, slots=True)
class Calibration:
    """A fixed answer of known quality, to show that a judge still scores as it used to.

    Set it as a case's `calibration`. The target is not called for that case, and only the judged check
    named by `check` runs. It must score `output` from `low` to `high`, which are both strictly between
    0 and 1. A score outside them makes the gate exit 2, unless a regression makes it exit 1. `input` is
    shown to the judge as the question. The suite needs two samples or more.

    >>> polite = LlmRubric("Is it polite?", lambda prompt: JudgeReply(0.9, "It seems so"), 0.7, 0.05)
    >>> rude = Case("rude", calibration=Calibration("Go away.", check="llm_rubric", low=0.05, high=0.3))
    >>> suite = Suite("northwind", "ci", "support", [polite], [rude], samples=2, min_agreement="2/2")
    >>> run = execute(suite, lambda case: Response("Hello."), created_at="2026-03-01T09:00:00+00:00")
    >>> run.results[0].out_of_band
    True
    """

    output: Output
    check: str
    low: float
    high: float
    input: str | None = None

    def __post_init__(self) -> None:
        require_text("Calibration.check", self.check)
        if not (is_number(self.low) and is_number(self.high) and 0 < self.low <= self.high < 1):
            fix = say("Keep low and high in order, and strictly between 0 and 1.")
            raise invalid("Calibration", (self.low, self.high), fix)


@dataclass(frozen=True, slots=True)
class Case:
    """One test case: what to ask the application, and what its answer is checked against.

    - `id`: unique in the suite. It pairs the case across runs, and reports show it.
    - `vars`: the inputs, for the target to read.
    - `expected`: the right answer, for checks such as `Equals`. It cannot be empty.
    - `context`: a list of texts that a judge is shown.
    - `metadata`: anything else for the target or for your own checks.
    - `suspended`: a reason to set the case aside. It is not run, and reports say so.
    - `label`: "positive" or "negative", for aggregates such as `Precision`.
    - `group`: groups the case in reports and in `by_group` aggregates.
    - `canary`: watches for a silent change of model. A move up fails the gate, as a move down does.
    - `calibration`: makes this a test of the judge. See `Calibration`.
    - `must_say`, `must_not_say`: lists of phrases, for `Says`.
    - `also_accepted`: a list of other answers that are as good as `expected`.
    - `turns`: the user's messages in order, for a case that is a conversation.
    - `column_notes`: what people wrote beside a stored case, by column. It is no part of the test.

    A canary or a calibration needs two samples or more, has no group, and is counted in no aggregate.

    >>> case = Case("refund-time", vars={"question": "How long does a refund take?"}, expected="14 days")
    >>> case.vars["question"]
    'How long does a refund take?'
    """

    id: str
    vars: Mapping[str, Any] = field(default_factory=dict)
    expected: Any = None
    context: Sequence[str] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    suspended: str | None = None
    label: Label | None = None
    group: str | None = None
    canary: bool = False
    calibration: Calibration | None = None
    must_say: Sequence[str] = field(default=(), metadata=ADDED_LATER)
    must_not_say: Sequence[str] = field(default=(), metadata=ADDED_LATER)
    also_accepted: Sequence[Any] = field(default=(), metadata=ADDED_LATER)
    turns: Sequence[str] = field(default=(), metadata=ADDED_LATER)
    column_notes: Mapping[str, str] = field(default_factory=dict, metadata=ADDED_LATER)

    def __post_init__(self) -> None:
        require_text("Case.id", self.id)
        where = f"Case({self.id!r})"
        if isinstance(self.expected, Sized) and not len(self.expected):
            fix = say("Give it a value, or leave it out.")
            raise invalid(f"{where}.expected", self.expected, fix)
        if isinstance(self.context, str):
            raise invalid(f"{where}.context", self.context, say("Give a list of texts."))
        for name in LIST_FIELDS:
            if type(items := getattr(self, name)) is not tuple or items:
                _require_items(f"{where}.{name}", items, texts=name != "also_accepted")
        if self.suspended is not None:
            require_text(f"{where}.suspended", self.suspended)
        if self.label is not None:
            require_choice(f"{where}.label", self.label, ("positive", "negative"))
        if self.group is not None:
            require_text(f"{where}.group", self.group)
        if self.canary and self.calibration:
            raise invalid(f"{where}.canary", True, say("A case is a canary or a calibration, not both."))
        if self.group and not self.ordinary:
            fix = say("A canary or a calibration is counted in no group.")
            raise invalid(f"{where}.group", self.group, fix)

    @property
    def ordinary(self) -> bool:
        """Whether the case tests the application itself: it is neither a canary nor a calibration."""
        return not self.canary and self.calibration is None


def _require_items(where: str, items: object, *, texts: bool) -> None:
    if not isinstance(items, list | tuple):
        raise invalid(where, items, say("Give a list."))
    for item in items:
        if texts or isinstance(item, str) or item is None:
            require_text(where, item)


@dataclass(frozen=True, slots=True)
class Response:
    """What a target returns for one case: the answer, and what it took to get it.

    `output` is text, a mapping or a list of `Message`, nested at most 200 deep. With anything else, the case
    gets error verdicts. `input` is what was asked, and judges are shown it. The budget checks need
    `cost_usd` and `latency_ms`, which are not measured for you. The tool checks read `metadata["tools"]`
    and `metadata["tool_calls"]`. `context` lists the passages that the application retrieved.

    >>> def target(case):  # call your application here
    ...     return Response("Refunds take 14 days.", input=case.vars["question"], cost_usd=0.002)
    >>> target(Case("refund-time", vars={"question": "How long does a refund take?"})).output
    'Refunds take 14 days.'
    """

    output: Output
    input: str | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    usage: Usage | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    context: Sequence[str] = ()
