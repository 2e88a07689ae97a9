import pytest

from digline.run import Case
from digline.targets import ProviderTarget
from digline.targets.retries import CallFailed
from tests.targets.test_judges import Parrot, verdict_on

FAMILIES = pytest.mark.parametrize(
    ("start", "end", "last"),
    [
        ("<think>", "</think>\n\n", ""),
        ("<seed:think>", "</seed:think>", ""),
        ("<reasoning>", "</reasoning>", ""),
        ("[THINK]", "[/THINK]", ""),
        ("◁think▷", "◁/think▷", ""),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
        ("<|channel>thought\n", "<channel|>", ""),
        (
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
            "<|return|>",
        ),
    ],
)


@pytest.fixture
def answer(tmp_path):
    (prompt := tmp_path / "prompt.md").write_text("Hello")
    return lambda reply, **settings: ProviderTarget(prompt, Parrot(reply, 1, **settings))(Case("a")).output


@FAMILIES
def test_reasoning_is_never_the_answer(answer, start, end, last):
    assert answer(f"{start}Maybe{end}No.{last}") == answer(f"Maybe{end}No.{last}") == "No."
    for reply in (f"{start}Maybe", f"{start}Maybe{end}{last}", f"{start}Say {end} then{end}No."):
        with pytest.raises(CallFailed, match="reasoning"):
            answer(reply)


@FAMILIES
def test_reasoning_is_never_the_score(start, end, last):
    draft = '{"score": 1, "reason": "draft"}'
    assert verdict_on(f'{start}{draft}{end}{{"score": 0, "reason": "no"}}{last}').score.score == 0
    assert verdict_on(f"{start}{draft}").errored and verdict_on(f"{start}{draft}{end}Bad.").errored


def test_only_its_own_family_ends_reasoning(answer):
    assert answer("<think>Not [/THINK] yet</think>No.") == "No."
    assert verdict_on('<think>[/THINK]{"score": 1, "reason": "draft"}').errored


def test_nothing_of_the_answer_is_dropped(answer):
    assert answer("One. <think>Hm</think>Two.") == "One. Two."
    for reply in (" Plain\n", '{"tag": "</think>"}'):
        assert answer(reply) == reply
    assert answer("<think>Hm</think>No.", keep_reasoning=True) == "<think>Hm</think>No."
