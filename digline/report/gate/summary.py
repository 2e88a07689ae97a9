"""What a gate says, before it is laid out for a terminal, a pull request or a list of tests.

It is built from facts, so it holds no reason and no answer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import structs

from digline.core.aggregates import grouped_name, split_grouped_name
from digline.core.comparison.coverage import lost_cases
from digline.core.comparison.deltas import AssertionDelta, Comparison
from digline.core.comparison.rule_wording import rule_sentence
from digline.core.comparison.rules import MovedRule
from digline.core.gate.facts import SettingFact, changed_settings, moved_check
from digline.core.gate.judgement import Judgement
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording import evidence_wording
from digline.report.wording.case_wording import case_name, how_lost
from digline.report.wording.explanation import explain
from digline.report.wording.finding_wording import WHAT_WENT_WRONG, in_one_line
from digline.report.wording.request_wording import as_accepted
from digline.report.wording.verdict_wording import DISCLOSURE_CHANGED, summary, verdict_lines

_MOST_LINES = 20

Tone = Literal["worse", "unjudged", "loosened", "neutral"]


class GateSection(NamedTuple):
    title: Phrase
    lines: list[Phrase]
    tone: Tone


@dataclass(frozen=True)
class GateSummary:
    """A judgement in a gate's words: its opening lines, sections and closing lines.

    `labels` gives a name to show for a check's identity, or for a token. `notes` are said last.
    """

    judgement: Judgement
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[Phrase] = ()
    accepted: bool = False  # it is a trial that passes whatever its verdict

    @property
    def exit_code(self) -> int:
        return 0 if self.accepted else self.judgement.verdict.exit_code

    @property
    def comparison(self) -> Comparison:
        assert self.judgement.comparison is not None
        return self.judgement.comparison

    @cached_property
    def opening(self) -> list[Phrase]:
        lines = verdict_lines(verdict := self.judgement.verdict)
        return as_accepted([summary(verdict), *lines[1:]], verdict.state) if self.accepted else lines

    @cached_property
    def sections(self) -> list[GateSection]:
        deltas = [delta for delta in self.comparison.deltas if delta.outcome != "unchanged" and delta.counted]
        worse = sorted(
            (delta for delta in deltas if delta.stops_the_gate),
            key=lambda delta: (delta.outcome != "regressed", -delta.fall if delta.answers else 0),
        )
        errored = [delta for delta in deltas if delta.outcome == "errored"]
        findings = [each.renamed(self.label, str) for each in self.judgement.findings]
        found = [
            GateSection(WHAT_WENT_WRONG, list(map(in_one_line, findings)), "worse"),
            GateSection(
                say("Rules that moved"), [self.rule(rule) for rule in self.judgement.moved_rules], "loosened"
            ),
            GateSection(say("Cases that were not tried"), list(self._lost()), "loosened"),
            GateSection(say("Changed since the baseline"), list(self._edits()), "loosened"),
            GateSection(say("What changed"), [explain(fact) for fact in self._settings()], "neutral"),
            GateSection(
                say("What got worse"), [*(line for _, line in self.falls()), *map(self.check, worse)], "worse"
            ),
            GateSection(say("Could not be judged"), [self.check(delta) for delta in errored], "unjudged"),
            GateSection(
                say("Failing, with no result in the baseline"), list(self._newly_failing()), "neutral"
            ),
        ]
        return [section._replace(lines=self._first(section.lines)) for section in found if section.lines]

    def falls(self) -> Iterator[tuple[str, Phrase]]:
        """Each fall over many cases, with its check's label."""
        for fall in self.judgement.evidence.falls if self.judgement.evidence else ():
            yield (check := self.label(fall.name, fall.check)), evidence_wording.fall(fall, check)

    @property
    def closing(self) -> list[Phrase]:
        run, baseline = self.judgement.run, self.judgement.baseline
        assert baseline is not None
        keys = [say("Run {key}", key=run.key), say("Baseline {key}", key=baseline.key)]
        return [*keys, *self.notes]

    def label(self, name: str, identity: str = "") -> str:
        if not self.labels:
            return name
        if known := self.labels.get(identity) or self.labels.get(name):
            return known
        family, group = split_grouped_name(name)
        return name if group is None else grouped_name(self.label(family), self.label(group))

    def check(self, delta: AssertionDelta) -> Phrase:
        fact = moved_check(delta)
        return explain(structs.replace(fact, assertion=self.label(fact.assertion, fact.assertion_id)))

    def rule(self, rule: MovedRule) -> Phrase:
        return rule_sentence(replace(rule, rule=self.label(rule.rule, rule.assertion_id)))

    def _settings(self) -> Iterator[SettingFact]:
        for fact in changed_settings(self.comparison):
            yield replace(fact, name=self.label(fact.name))

    def _newly_failing(self) -> Iterator[Phrase]:
        for delta in self.comparison.of("new"):
            if delta.scope == "case" and delta.newly_failing and delta.current:
                check = self.label(delta.assertion, delta.current.assertion_id)
                yield say("{subject}: {what}.", subject=case_name(delta.case_id), what=check)

    def _lost(self) -> Iterator[Phrase]:
        assert self.judgement.baseline is not None
        if self.judgement.verdict.coverage.lost_cases:
            for case in lost_cases(self.judgement.run, self.judgement.baseline):
                yield say("{subject}: {what}.", subject=case_name(case.case_id), what=how_lost(case))

    def _edits(self) -> Iterator[Phrase]:
        edits, comparison = self.judgement.edits, self.comparison
        for name in edits.code:
            yield say("{subject}: {what}.", subject=self.label(name), what=say("its code, or its judge's"))
        if edits.disclosure:
            yield DISCLOSURE_CHANGED
        if comparison.environment != comparison.baseline_environment:
            yield say(
                "The environment went from {before} to {after}.",
                before=comparison.baseline_environment,
                after=comparison.environment,
            )
        for case_id, fields in edits.cases.items():
            yield say("{subject}: {what}.", subject=case_id, what=list(fields) or say("edited"))

    def _first(self, lines: list[Phrase]) -> list[Phrase]:
        if (more := len(lines) - _MOST_LINES) <= 0:
            return lines
        if self.judgement.run.projected:  # `explain` needs the store
            return [*lines[:_MOST_LINES], say_n("{n} more: --json full", "{n} more: --json full", more)]
        return [*lines[:_MOST_LINES], say_n("{n} more: digline explain", "{n} more: digline explain", more)]
