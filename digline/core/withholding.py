"""A case as the application is given it: what a user would send, and nothing of the right answer."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from digline.core.cases import Case, Variables, folded_name
from digline.core.identity import as_text, canonical
from digline.core.phrases import say
from digline.core.refusals import Refusal

C = TypeVar("C", bound=Case)

GIVEN = ("id", "vars", "turns", "context", "metadata")
WITHHELD = ("expected", "also_accepted", "must_say", "must_not_say", "label", "group")
_NEARLY_ALWAYS = 0.9  # an editor may have corrected a few answers, and not their copies


class Withheld(Refusal):
    """The application read what only the checks are given."""

    def __init__(self, name: str) -> None:
        super().__init__(
            say("The target reads {name}, which the worker withholds from the application.", name=name),
            say(
                "Read only the case's vars, turns, context, metadata and id, and none that repeats an answer."
            ),
        )


class Copies(NamedTuple):
    """The names of the variables and of the metadata that only repeat a right answer."""

    vars: tuple[str, ...] = ()
    metadata: tuple[str, ...] = ()


def copies_in(cases: Collection[Case]) -> Copies:
    """By the whole suite, since one case's question may be its own answer. So may a suite's only input."""
    repeating, inputs = _repeating(cases, "vars"), {name for case in cases for name in case.vars}
    is_all = set(repeating) == inputs and not any(case.turns for case in cases)
    return Copies(() if is_all else repeating, _repeating(cases, "metadata"))


def question_of(case: Case, copies: Copies) -> dict[str, Any]:
    """All that leaves for the application, as JSON data."""
    given = {name: getattr(case, name) for name in GIVEN}
    for field, names in copies._asdict().items():
        given[field] = {name: value for name, value in given[field].items() if name not in names}
    return {name: canonical(value, exact=True) for name, value in given.items()}


def as_given(question: Mapping[str, Any], copies: Copies) -> Case:
    """A `Case` that raises `Withheld` where a target reads what it lacks."""
    variables = _GivenVariables(question["vars"], copies.vars)
    metadata = question["metadata"]
    metadata = _GivenVariables(metadata, copies.metadata) if copies.metadata else metadata
    return withhold(GivenCase(**{**question, "vars": variables, "metadata": metadata}))


def withhold(case: C) -> C:
    for name in WITHHELD:
        object.__delattr__(case, name)
    return case


class Withholding:
    """For a case whose withheld fields have been deleted."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        raise Withheld(f"case.{name}") if name in WITHHELD else AttributeError(name)

    def __repr__(self) -> str:
        return f"Case({', '.join(f'{name}={getattr(self, name)!r}' for name in GIVEN)})"


class GivenCase(Withholding, Case):
    __slots__ = ()


class _GivenVariables(Variables):
    __slots__ = ("_withheld",)

    def __init__(self, values: Mapping[str, Any], withheld: Iterable[str]) -> None:
        super().__init__(values)
        self._withheld = set(map(folded_name, withheld))

    def _spelt(self, name: object) -> str | None:
        if (found := super()._spelt(name)) is None and folded_name(str(name)) in self._withheld:
            raise Withheld(repr(name))
        return found


def _repeating(cases: Iterable[Case], field: str) -> tuple[str, ...]:
    held, repeats = Counter[str](), Counter[str]()
    for case in cases:
        lists = (case.also_accepted, case.must_say, case.must_not_say)
        right = [case.expected, case.label, *lists, *(each for items in lists for each in items)]
        answers = {_plain(each) for each in right if each is not None and each != ()}
        for name, value in getattr(case, field).items():
            if answers and value not in (None, ""):
                held[name] += 1
                repeats[name] += _plain(value) in answers
    return tuple(sorted(name for name in held if repeats[name] >= _NEARLY_ALWAYS * held[name]))


def _plain(value: object) -> str:
    return " ".join(as_text(value).casefold().split())
