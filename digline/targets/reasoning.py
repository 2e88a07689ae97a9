"""Reasoning that a server left in a model's text, between the markers of that model's family."""

import re

from digline.core.outputs import parse_json
from digline.targets.retries import CallFailed

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think")
_TURN = r"(?:<\|start\|>assistant)?<\|channel\|>"
# How reasoning opens, and how it closes.
_FAMILIES = (
    *((f"<{tag}>", f"</{tag}>") for tag in _TAGS),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    # gpt-oss. A server that drops special tokens leaves only the words between them.
    (
        rf"{_TURN}(?:analysis|commentary)",
        rf"{_TURN}final(?: ?<\|constrain\|>\w+)?<\|message\|>|assistantfinal",
    ),
)
_ANSWER_WRAPPER = re.compile(r"\A<\|START_RESPONSE\|>|<\|(?:END_RESPONSE|return|end)\|>\Z")

MARKER = "|".join(f"(?P<open{n}>{start})|(?P<close{n}>{end})" for n, (start, end) in enumerate(_FAMILIES))


def closing_group(marker: re.Match[str]) -> str | None:
    """The group of `MARKER` that ends what this one opens. None if it opens nothing."""
    group = marker.lastgroup or ""
    return group.replace("open", "close") if group.startswith("open") else None


def without_reasoning(text: str) -> str:
    """Strip the reasoning from a reply. Raises `CallFailed` if the answer cannot be told from it."""
    markers = list(re.finditer(MARKER, text))
    if not markers or _is_json(text):  # in JSON, a marker is a part of some string
        return text
    kept, start, awaited = [], 0, None
    for marker in markers:
        if awaited:
            if marker.lastgroup == awaited:
                start, awaited = marker.end(), None
        elif awaited := closing_group(marker):
            kept.append(text[start : marker.start()])
        elif marker is markers[0]:  # some servers put the opening marker in the prompt
            start = marker.end()
        else:
            raise CallFailed("the reply ends its reasoning twice, so its answer is not known")
    if awaited:
        raise CallFailed("the reply ends inside its reasoning")
    return _ANSWER_WRAPPER.sub("", "".join([*kept, text[start:]]).strip()).strip()


def _is_json(text: str) -> bool:
    try:
        parse_json(text)
    except (ValueError, RecursionError):
        return False
    return True
