import re
from dataclasses import replace

import pytest
from hypothesis import given

from digline.core import compare, project, run_from_json, run_to_json
from digline.report import render_html, render_run_html
from tests.support.builders import Table, run_of, verdict
from tests.support.marked import MARKER, marked_run
from tests.support.strategies import runs


def report(run, baseline, locale="en"):
    return render_html(compare(run, baseline), run, baseline, locale=locale)


@pytest.mark.parametrize(
    ("now", "tone", "english", "italian"),
    [
        (verdict(0.0), "worse", "1 of 2 cases got worse.", "1 caso su 2 è peggiorato."),
        (verdict(None), "unjudged", "1 of 2 cases could not be judged.", "valutare 1 caso su 2."),
        (
            verdict(0.3, threshold=0.2, tolerance=1),
            "loosened",
            "1 more check would fail",
            "con regole allentate",
        ),
        (verdict(), "not_worse", "No case got worse.", "Nessun caso è peggiorato."),
    ],
)
def test_the_report_opens_with_one_of_four_states(now, tone, english, italian):
    run, baseline = run_of(now, verdict(), on=2), run_of(verdict(), verdict())
    for locale, words in (("en", english), ("it", italian)):
        first = re.search(r"<section.*?</section>", report(run, baseline, locale), re.S)[0]
        assert f"hero tone-{tone}" in first and words in first


def test_loosened_rules_come_before_the_cases():
    page = report(marked_run((0.1, 0.1), on=2, threshold=0.3), marked_run())
    assert "the pass mark went from 0.500000 to 0.300000" in page
    assert page.index('id="loosened"') < page.index('id="worse"') < page.index('id="measures"')


def test_the_file_stands_alone_and_holds_reasons_but_no_answers():
    page = report(marked_run((0.1, 0.1), on=2), marked_run())
    assert f"{MARKER}-reason" in page and f"{MARKER}-answer" not in page
    assert not re.search(r"<script|<link|<img|src=|href=|url\(", page)


def test_markup_in_any_stored_string_stays_text():
    def hostile(run):
        return replace(run_from_json(run_to_json(run).replace(MARKER, "<b x='1'>{n}")), environment="<b x=")

    run, baseline = (
        hostile(marked_run((0.1, 0.1), on=2, threshold=0.3, model="new", text="new")),
        hostile(marked_run()),
    )
    for page in (report(run, baseline), render_run_html(run, locale="it")):
        assert "&lt;b x=" in page and "<b x=" not in page


def test_a_report_on_projections_says_that_it_has_no_names():
    table = Table()
    page = report(project(marked_run((0.1, 0.1), on=2), table), project(marked_run(), table))
    assert MARKER not in page and "Names stay with the owner" in page


@given(runs(), runs())
def test_any_pair_of_runs_renders(run, baseline):
    assert "<h1>" in report(replace(run, created_at="2026-04-01T00:00:00"), baseline, "it")
    assert (
        "Nessun riferimento" in (alone := render_run_html(run, locale="it"))
        or "Impossibile valutare" in alone
    )


def test_a_long_file_lists_every_case_and_the_later_ones_briefly():
    page = report(run_of(*[verdict(0.0)] * 150, *[verdict()] * 150, on=2), run_of(*[verdict()] * 300))
    assert all(f">c{n}<" in page for n in range(300))
    assert page.count("check 1.000000 → 0.000000") == 50 and page.count("<td>check 1.000000</td>") == 150


def test_a_grouped_measure_is_named_in_words():
    def grouped(score, **rule):
        return run_of(verdict(), aggregate=[verdict(score, name="accuracy[group=loans]", **rule)])

    page = report(grouped(0.1, threshold=0.4), grouped(0.9))
    assert "accuracy (loans): got worse" in page and "[group=" not in page
