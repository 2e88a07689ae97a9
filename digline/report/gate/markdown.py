"""A gate as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Sequence
from dataclasses import replace

from digline.core.phrases import Phrase
from digline.report.gate.summary import GateSection
from digline.report.language import Language
from digline.report.visible import visible


def render_markdown(
    words: Language,
    opening: Sequence[Phrase],
    sections: Sequence[GateSection] = (),
    closing: Sequence[Phrase] = (),
) -> str:
    def line(phrase: Phrase) -> str:
        return words.spell(_quoted(phrase))

    blocks = list(map(line, opening))
    for section in sections:
        blocks += [f"### {line(section.title)}", "\n".join(f"- {line(each)}" for each in section.lines)]
    return "## " + "\n\n".join([*blocks, *map(line, closing)]) + "\n"


def _quoted(value: object) -> object:
    """Put every text in a code span: a backslash would not stop a link, a mention or an emoji."""
    match value:
        case Phrase():
            return replace(value, values={name: _quoted(each) for name, each in value.values.items()})
        case list() | tuple():
            return [_quoted(each) for each in value]
        case str() if value:
            fence = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
            space = " " if len(fence) > 1 else ""
            return f"{fence}{space}{visible(value)}{space}{fence}"
    return value
