"""`explain` invents nothing, says only what the report shows, holds no reason and gives no advice."""

import html
import json
import re
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given

from digline.core import CaseResult, Disclosure, SystemConfig
from digline.core.comparison.edits import Edits
from digline.core.comparison.pairs import verdict_lists
from digline.core.gate.facts import CheckFact, CheckKind, SettingFact, TallyFact, TallyKind, facts
from digline.core.gate.judgement import Judgement
from digline.core.limits import spell_score
from digline.report import render_html, render_run_html
from digline.report.gate.summary import GateSummary
from digline.report.json_output import explain_json, gate_json, verdict_fields
from digline.report.language import LANGUAGES, language
from digline.report.wording.explanation import explain
from tests.support.builders import run_of, verdict
from tests.support.marked import MARKER, marked_run
from tests.support.strategies import runs
from tools.catalogues import stored_catalogue

# Advice belongs to a person. And one run cannot know what another would do.
ADVICE = r"should|try|consider|recommend\w*|promote|approve|must"
ADVICE += r"|dovre\w+|prova|considera|consigli\w+|promuovi|approva"
OF_SEVERAL_RUNS = r"again|repeat\w*|recurs?|drift\w*|wobbl\w+|di nuovo|ripet\w+|ricorr\w+|deriva|oscill\w+"

locales = pytest.mark.parametrize("locale", LANGUAGES)


def eventful():
    """A pair of runs that has every kind of fact."""

    def counted(score, considered):
        return verdict(
            score, name="recall", metadata={"considered": considered, "errored_excluded": 2 - considered}
        )

    def flawed(marker):
        return verdict(None, metadata={marker: True})

    before, after = (
        marked_run(),
        marked_run((0.2, 0.6), on=2, calibration_score=0.9, model="new", text="edited"),
    )
    moves = {
        "better": (verdict(0.6), verdict(0.714286)),
        "noisy": (verdict([0.6, 1.0]), verdict([0.6, 0.7])),
        "margin": (verdict(0.9), verdict(0.8, tolerance=0.1)),
        "gap": (flawed("unreconciled"), flawed("unreconciled")),
        "misnamed": (verdict(), flawed("misnamed")),
    }
    old = [CaseResult(id, [pair[0]]) for id, pair in moves.items()]
    new = [CaseResult(id, [pair[1]], canary=id == "better") for id, pair in moves.items()]
    return Judgement.of(
        replace(
            after,
            results=[*after.results, *new, CaseResult("arrives", [verdict()])],
            aggregate=[*after.aggregate, counted(0.75, 1)],
            target_config=SystemConfig({"model": "large", "resolved_model": "large"}),
            judge_config=SystemConfig({"model": "other"}, identities=("p/other",)),
            rejudged_from=before.key,
            environment="elsewhere",
        ),
        replace(
            before,
            results=[*before.results, *old, CaseResult("leaves", [verdict()])],
            aggregate=[*before.aggregate, counted(0.875, 2)],
        ),
        edits=Edits({"better": ("expected",)}, ("check",), disclosure=True),
    )


def both_scopes():
    return [eventful(), Judgement.of(eventful().run, None)]


def test_the_fixture_has_every_kind_of_fact():
    found = [fact for judgement in both_scopes() for fact in facts(judgement)]
    assert {fact.kind for fact in found if isinstance(fact, TallyFact)} == set(get_args(TallyKind))
    assert {fact.kind for fact in found if isinstance(fact, CheckFact)} == set(get_args(CheckKind))
    assert {fact.kind for fact in found if isinstance(fact, SettingFact)} == {
        "rule",
        "artifact",
        "target",
        "judge",
    }


def assert_provenance(judgement):
    run, comparison, headline = judgement.run, judgement.comparison, judgement.verdict
    tallies = verdict_fields(headline) | {
        "checks": headline.run.checks,
        "calibration": headline.run.out_of_band,
        "suite_config": headline.rules.changed,
        "echoed": headline.run.target_echoed,
        "comparability": headline.setup.judge,
        "canary": headline.moves.moved_canaries,
        "changed_code": headline.edits.code,
        "disclosure_changed": headline.edits.disclosure,
        "other_environment": headline.setup.environment,
    }
    score = lambda verdict: verdict and verdict.score.score  # noqa: E731
    if comparison:
        checks = {
            (d.case_id, d.assertion, score(d.baseline), score(d.current), d.delta) for d in comparison.deltas
        }
        settings = {(d.rule, d.outcome, d.after) for d in comparison.suite_deltas}
        settings |= {(d.path, d.outcome, None) for d in comparison.artifact_deltas}
        settings |= {
            (d.field, d.outcome, d.after)
            for d in comparison.target_config_deltas + comparison.judge_config_deltas
        }
    else:
        checks = {(id, v.name, None, score(v), None) for _, id, each in verdict_lists(run) for v in each}
        settings = {(path, None, None) for path in run.artifacts}
        settings |= {
            (k, None, v) for config in (run.target_config, run.judge_config) for k, v in config.values.items()
        }
    checks |= {(case.case_id, "", None, None, None) for case in run.results if case.suspended}
    for fact in facts(judgement):
        if isinstance(fact, CheckFact):
            assert (fact.case_id, fact.assertion, fact.before, fact.after, fact.delta) in checks
        elif isinstance(fact, SettingFact):
            assert (fact.name, fact.outcome, fact.after) in settings
        elif fact.kind != "shape":
            source = tallies[fact.kind]
            assert fact.count == source if fact.state is None else fact.state == bool(source)


@given(runs(), runs())
def test_provenance(run, baseline):
    for judgement in (Judgement.of(run, baseline), Judgement.of(run, None), *both_scopes()):
        assert_provenance(judgement)


@locales
@pytest.mark.parametrize("judgement", both_scopes(), ids=["compared", "alone"])
def test_visibility(judgement, locale):
    run, baseline = judgement.run, judgement.baseline
    page = (
        render_html(judgement.comparison, run, baseline, locale=locale)
        if baseline
        else render_run_html(run, locale=locale)
    )
    # The report quotes the reading in full, so that part proves nothing.
    page, cuts = re.subn(
        r'<details class="card" id="reading".*?</details>|<style>.*?</style>', "", page, flags=re.S
    )
    text = html.unescape(re.sub(r"<[^>]+>", " ", page))
    assert cuts == 2
    for fact in facts(judgement):
        if isinstance(fact, CheckFact):
            scores = [spell_score(score) for score in (fact.before, fact.after) if score is not None]
            anchors = [fact.case_id, *re.split(r"\[group=|\]", fact.assertion), *scores]
            assert (
                all(score in language(locale)(explain(fact)) for score in scores)
                or not fact.delta
                or fact.answers
            )
        elif isinstance(fact, SettingFact):
            anchors = [fact.name]
        else:
            anchors = [f" {fact.count} "] if fact.count else []
        assert [anchor for anchor in anchors if anchor not in text] == [], fact


@locales
def test_no_advice(locale):
    catalogue = [
        m for m in stored_catalogue(locale) if ("digline/report/wording/explanation.py", None) in m.locations
    ]
    sentences = [form for m in catalogue for form in (m.string if m.pluralizable else [m.string])]
    sentences += [language(locale)(explain(fact)) for judgement in both_scopes() for fact in facts(judgement)]
    assert len(catalogue) > 30
    assert [s for s in sentences if re.search(rf"\b({ADVICE}|{OF_SEVERAL_RUNS})\b", s, re.IGNORECASE)] == []


def test_no_fact_and_no_json_can_hold_a_reason():
    assert not {"reason", "verdict", "metadata"} & {
        name for t in (TallyFact, SettingFact, CheckFact) for name in t.__annotations__
    }
    compared, alone = (judgement.with_setup_withheld(Disclosure()) for judgement in both_scopes())
    documents = [explain_json(compared, note=""), explain_json(alone, note="")]
    printed = json.dumps([*documents, gate_json(GateSummary(compared), language("en"), full=True)])
    assert f"{MARKER}-case" in printed and "d" * 64 not in printed
    for payload in (
        "reason",
        "suspension",
        "value",
        "key",
        "answer",
        "question",
        "text",
        "edited",
        "host",
        "data",
    ):
        assert f"{MARKER}-{payload}" not in printed
    assert not any(f"{MARKER}-reason" in str(explain(fact)) for fact in facts(eventful()))


@pytest.mark.parametrize(("disclosed", "told"), [(False, ("unknown", 0, 0)), (True, ("changed", 1, 1))])
def test_a_files_outcome_is_unknown_unless_it_is_disclosed(disclosed, told):
    found = facts(eventful().with_setup_withheld(Disclosure(artifacts=disclosed)))
    assert [(f.outcome, f.added, f.removed) for f in found if f.kind == "artifact"] == [told]


def test_the_order_is_tallies_then_settings_then_checks():
    found = facts(eventful())
    ranks = [(TallyFact, SettingFact, CheckFact).index(type(fact)) for fact in found]
    kinds = list(dict.fromkeys(fact.kind for fact in found if isinstance(fact, CheckFact)))
    assert ranks == sorted(ranks) and found == facts(eventful())
    assert kinds == [
        "regressed",
        "errored",
        "suspended",
        "new",
        "missing",
        "improved",
        "unchanged",
        "within_noise",
    ]


def test_a_run_alone_is_read_without_a_comparative_word():
    reading = " ".join(
        str(explain(fact)) for fact in facts(Judgement.of(run_of(verdict(0.1), verdict()), None))
    )
    assert "scored 0.100000, below" in reading
    assert not re.search(r"baseline|worse|better|changed|went", reading)
