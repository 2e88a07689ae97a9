import pytest

from digline.core.withholding import WITHHELD, Copies, Withheld, as_given, copies_in, question_of
from digline.run import Case
from digline.targets.conversations import at_turn
from digline.targets.dotted_paths import fill


def cases(count, **variables):
    return [
        Case(str(n), {k: v(n) for k, v in variables.items()}, expected=f"Answer {n}") for n in range(count)
    ]


@pytest.mark.parametrize(
    ("gold", "withheld"),
    [
        (lambda n: f" answer  {n}", True),
        (lambda n: f"Answer {n}" if n else "Before an edit", True),
        (lambda n: f"Answer {n}" if n % 2 else "Another text", False),
    ],
)
def test_a_variable_is_a_copy_if_it_nearly_always_repeats_the_answer(gold, withheld):
    assert copies_in(cases(20, question=str, gold=gold)).vars == ("gold",) * withheld


def test_a_suites_only_input_is_never_withheld():
    assert copies_in(cases(3, text=lambda n: f"Answer {n}")) == Copies()


@pytest.mark.parametrize("name", WITHHELD)
def test_a_withheld_field_is_refused_by_name_at_any_turn(name):
    given = as_given(question_of(Case("a", {"q": "Why?"}, "So", turns=["Hi"]), Copies()), Copies())
    for case in (given, at_turn(given, "Hi")):
        assert isinstance(case, Case) and fill("case.vars.Q", case) == "Why?" and "Why?" in repr(case)
        with pytest.raises(Withheld, match=f"case.{name}"):
            getattr(case, name)
