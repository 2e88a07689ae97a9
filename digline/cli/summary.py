"""A comparison on a terminal: the verdict, then what changed, then what it did."""

from collections.abc import Sequence

from digline.cli.terminal import STATE_COLOURS, Terminal
from digline.core.comparison.facts import CheckFact, SettingFact, facts
from digline.core.comparison.headline import Headline
from digline.core.comparison.judgement import Judgement
from digline.core.comparison.rule_wording import rule_sentence
from digline.core.comparison.rules import loosened_first
from digline.core.wording import Phrase, say, say_n
from digline.report.explanation import explain
from digline.report.verdict_wording import STATE_WORDS, remarks, summary, warnings

_MOST_LINES = 20


def verdict_sentence(terminal: Terminal, headline: Headline) -> str:
    return " ".join(map(terminal.words, (_opening(headline), *warnings(headline), *remarks(headline))))


def print_verdict(terminal: Terminal, headline: Headline) -> None:
    terminal.line(_opening(headline), colour=STATE_COLOURS[headline.state], bold=True)
    for phrase in (*warnings(headline), *remarks(headline)):
        terminal.line(phrase)


def print_comparison(terminal: Terminal, judgement: Judgement) -> None:
    assert judgement.comparison is not None and judgement.baseline is not None
    print_verdict(terminal, judgement.headline)
    found = facts(judgement)
    rules = [rule_sentence(rule) for rule in loosened_first(judgement.comparison.suite_deltas)]
    settings = [explain(f) for f in found if isinstance(f, SettingFact) and f.kind != "rule"]
    checks = [fact for fact in found if isinstance(fact, CheckFact) and not fact.denominator_moved]
    canaries = {case.case_id for case in judgement.run.results if case.canary}
    worse = [f for f in checks if f.kind == "regressed" or (f.kind == "improved" and f.case_id in canaries)]
    _section(terminal, say("Rules that moved"), rules, "yellow")
    _section(terminal, say("What changed"), settings, None)
    _section(terminal, say("What got worse"), [explain(fact) for fact in worse], "red")
    _section(
        terminal, say("Could not be judged"), [explain(f) for f in checks if f.kind == "errored"], "magenta"
    )
    terminal.line()
    terminal.line(say("Run {key}", key=judgement.run.key))
    terminal.line(say("Baseline {key}", key=judgement.baseline.key))


def _opening(headline: Headline) -> Phrase:
    return say("{state}. {summary}", state=STATE_WORDS[headline.state], summary=summary(headline))


def _section(terminal: Terminal, title: Phrase, lines: Sequence[Phrase], colour: str | None) -> None:
    if not lines:
        return
    terminal.heading(title, colour)
    for line in lines[:_MOST_LINES]:
        terminal.line(line, indent=2)
    if (more := len(lines) - _MOST_LINES) > 0:
        terminal.line(say_n("{n} more: digline explain", "{n} more: digline explain", more), indent=2)
