"""A comparison on a terminal: the verdict, then what changed, then what it did."""

from collections.abc import Sequence

from digline.cli.terminal import STATE_COLOURS, Terminal
from digline.core.comparison.headline import Headline, State
from digline.core.wording import Phrase
from digline.report.gate.outline import Outline, verdict_lines


def print_verdict(terminal: Terminal, headline: Headline) -> None:
    _verdict(terminal, verdict_lines(headline), headline.state)


def print_outline(terminal: Terminal, outline: Outline) -> None:
    _verdict(terminal, outline.verdict, outline.decision.state)
    for section in outline.sections:
        terminal.heading(section.title, STATE_COLOURS.get(section.tone))
        for line in section.lines:
            terminal.line(line, indent=2)
    terminal.line()
    for line in outline.closing:
        terminal.line(line)


def _verdict(terminal: Terminal, lines: Sequence[Phrase], state: State) -> None:
    terminal.line(lines[0], colour=STATE_COLOURS[state], bold=True)
    for line in lines[1:]:
        terminal.line(line)
