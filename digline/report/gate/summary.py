"""What a gate says, before it is laid out for a terminal, a pull request or a list of tests.

It is built from facts, so it holds no reason and no answer.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from digline.core.aggregates import grouped_name, split_grouped_name
from digline.core.comparison.deltas import AssertionDelta, Comparison
from digline.core.comparison.facts import SettingFact, changed_settings, moved_check
from digline.core.comparison.headline import Headline
from digline.core.comparison.rules import SuiteDelta, loosened_first, rule_sentence
from digline.core.evidence.findings import CheckEvidence, MeasureEvidence
from digline.core.evidence.gates import GateResult
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording import evidence_wording
from digline.report.wording.explanation import explain
from digline.report.wording.verdict_wording import STATE_WORDS, remarks, summary, warnings

_MOST_LINES = 20

Tone = Literal["worse", "unjudged", "loosened", "neutral"]


class Section(NamedTuple):
    title: Phrase
    lines: list[Phrase]
    tone: Tone


def verdict_lines(headline: Headline) -> list[Phrase]:
    """The state with its one sentence, and then what else weighs on it."""
    opening = say("{state}. {summary}", state=STATE_WORDS[headline.state], summary=summary(headline))
    return [opening, *warnings(headline), *remarks(headline)]


@dataclass(frozen=True)
class GateSummary:
    """`labels` gives a name to show for a check's identity, or for a token. `note` is said last."""

    decision: GateResult
    labels: Mapping[str, str] = field(default_factory=dict)
    note: Phrase | None = None

    @property
    def comparison(self) -> Comparison:
        assert self.decision.judgement.comparison is not None
        return self.decision.judgement.comparison

    @cached_property
    def verdict(self) -> list[Phrase]:
        headline, evidence = self.decision.headline, self.decision.evidence
        if evidence is None:
            return verdict_lines(headline)
        # "No case got worse" is the default gate's claim, and the test makes another.
        told = [] if headline.state == "not_worse" and evidence.tested else [summary(headline)]
        told.insert(0 if self.decision.fell else len(told), evidence_wording.lead(evidence.summary))
        opening = say("{state}. {summary}", state=STATE_WORDS[self.decision.state], summary=told[0])
        cautions = evidence_wording.cautions(evidence.summary)
        return [opening, *told[1:], *warnings(headline), *cautions, *remarks(headline)]

    @cached_property
    def sections(self) -> list[Section]:
        deltas = [delta for delta in self.comparison.moved if delta.counted]
        worse = sorted(filter(self.decision.stops, deltas), key=lambda delta: delta.outcome != "regressed")
        errored = [delta for delta in deltas if delta.outcome == "errored"]
        rules = loosened_first(self.comparison.suite_deltas)
        found = [
            Section(say("Rules that moved"), [self.rule(rule) for rule in rules], "loosened"),
            Section(say("What changed"), [explain(fact) for fact in self._settings()], "neutral"),
            Section(say("What got worse"), [self.check(delta) for delta in worse], "worse"),
            Section(say("Could not be judged"), [self.check(delta) for delta in errored], "unjudged"),
        ]
        shown = [section._replace(lines=self._first(section.lines)) for section in found if section.lines]
        if weighed := [
            line for _, _, lines in sorted(self.tests(), key=lambda t: not t[1].fell) for line in lines
        ]:
            shown.append(Section(say("The evidence"), weighed, "worse" if self.decision.fell else "neutral"))
        return shown

    def tests(self) -> Iterator[tuple[str, CheckEvidence | MeasureEvidence, list[Phrase]]]:
        """Each check and each tested aggregate, with its label and what there is to say of it."""
        if (evidence := self.decision.evidence) is None:
            return
        for check in sorted(evidence.checks, key=lambda check: (not check.fell, check.name)):
            name = self.label(check.name, check.assertion_id)
            yield name, check, evidence_wording.of_check(check, name)
        for measure in sorted(evidence.measures, key=lambda measure: measure.name):
            if measure.standing == "tested":
                name = self.label(measure.name, measure.assertion_id)
                yield name, measure, [evidence_wording.of_measure(measure, name)] if measure.fell else []

    @property
    def closing(self) -> list[Phrase]:
        run, baseline = self.decision.judgement.run, self.decision.judgement.baseline
        assert baseline is not None
        keys = [say("Run {key}", key=run.key), say("Baseline {key}", key=baseline.key)]
        return [*keys, self.note] if self.note else keys

    def label(self, name: str, identity: str = "") -> str:
        if not self.labels:
            return name
        if known := self.labels.get(identity) or self.labels.get(name):
            return known
        family, group = split_grouped_name(name)
        return name if group is None else grouped_name(self.label(family), self.label(group))

    def check(self, delta: AssertionDelta) -> Phrase:
        fact = moved_check(delta)
        return explain(replace(fact, assertion=self.label(fact.assertion, fact.assertion_id)))

    def rule(self, rule: SuiteDelta) -> Phrase:
        return rule_sentence(replace(rule, rule=self.label(rule.rule, rule.assertion_id)))

    def _settings(self) -> Iterator[SettingFact]:
        for fact in changed_settings(self.comparison):
            if fact.kind != "rule":
                yield replace(fact, name=self.label(fact.name))

    def _first(self, lines: list[Phrase]) -> list[Phrase]:
        if (more := len(lines) - _MOST_LINES) <= 0:
            return lines
        if self.decision.judgement.run.projected:  # `explain` needs the store
            return [*lines[:_MOST_LINES], say_n("{n} more: --json full", "{n} more: --json full", more)]
        return [*lines[:_MOST_LINES], say_n("{n} more: digline explain", "{n} more: digline explain", more)]
