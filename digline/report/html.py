"""HTML from the templates, which the report file and the dashboard share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec

from digline.cases import stand_in_texts
from digline.cases.derived_ids import is_derived
from digline.core.aggregates import split_grouped_name
from digline.core.comparison.deltas import Comparison
from digline.core.comparison.rule_wording import rule_change
from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import tone_of
from digline.core.perimeter.erased_cases import erased_token
from digline.core.phrases import Phrase, say, say_n
from digline.report.language import language
from digline.report.pages import answer_pairs, trend
from digline.report.pages.build_report import report_of
from digline.report.pages.case_filter import CaseFilter
from digline.report.pages.run_report import RunReport
from digline.report.pages.standing import ALONE, Standing
from digline.report.visible import on_a_page
from digline.report.wording import (
    case_wording,
    check_wording,
    erasure_wording,
    evidence_wording,
    finding_wording,
    notice_wording,
    page_wording,
    reason_wording,
    request_wording,
    run_wording,
    stored_case_wording,
    thread_wording,
    verdict_wording,
)
from digline.report.wording.explanation import explain_to_a_reader

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True, slots=True)
class ListPage:
    """A part of a long list. The links are None at either end."""

    items: Sequence[Any]
    total: int
    number: int = 1
    count: int = 1
    previous: str | None = None
    next: str | None = None
    asked_for: bool = False


def render_html(comparison: Comparison, run: Run, baseline: Run, *, locale: str) -> str:
    """The report on a run against its baseline, as one HTML file with no script and no answers.

    `comparison` is `compare(run, baseline)`, and `locale` a code such as "it". The verdict is `headline`'s.
    """
    return render_report(report_of(Judgement.of(run, baseline, comparison=comparison)), locale)


def render_run_html(run: Run, *, locale: str) -> str:
    """The report on a run that has no baseline, in the same form as `render_html`."""
    return render_report(report_of(Judgement.of(run, None)), locale)


def render_report(report: RunReport, locale: str, standing: Standing = ALONE) -> str:
    return render(
        "report.html",
        locale,
        report=report,
        served=False,
        against=None,
        standing=standing,
        questions={},
        stylesheet=stylesheet(),
        selection=CaseFilter(),
        pages={section: ListPage(rows, len(rows)) for section, rows in report.sections.items()},
        paged=lambda name, items: ListPage(items, len(items)),
    )


def stylesheet() -> str:
    return (files("digline") / "static" / "digline.css").read_text("utf-8")


def render(template: str, locale: str, /, **values: object) -> str:
    return on_a_page(_environment(locale).get_template(template).render(values))


def with_check_names(page: str, names: Mapping[str, str]) -> str:
    """A page of tokens, with the names that were released wherever a reader sees those tokens.

    They stand in sentences as well as in tables, and the projection that the page shows does not change.
    """
    if not names:
        return page
    either = "|".join(map(re.escape, names))
    tags_and_tokens = re.compile(
        rf'<code class="token">({either})</code>|<textarea.*?</textarea>|<[^>]*>|({either})', re.S
    )

    def named(found: re.Match[str]) -> str:
        if not (token := found[1] or found[2]):
            return found[0]
        name = on_a_page(escape(names[token]))
        return f"<bdi>{name}</bdi>" if found[1] else name

    return tags_and_tokens.sub(named, page)


@cache
def _environment(locale: str) -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from digline.report.compiled_templates import CompiledTemplates

    words = language(locale)
    environment = Environment(
        loader=FileSystemLoader(str(files("digline") / "templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # it takes longer than it saves
        bytecode_cache=CompiledTemplates(locale),
        # A phrase is translated as it is written out, and escaped after that: it never holds markup.
        finalize=lambda value: words(value) if isinstance(value, Phrase) else value,
    )
    spellings = (
        words.spell,
        words.percent,
        words.moment,
        words.zoned,
        words.day,
        words.short_day,
        words.hour,
        words.age,
    )
    environment.filters.update({spelling.__name__: spelling for spelling in spellings})
    environment.filters["explained"] = lambda fact: words(explain_to_a_reader(fact))
    environment.filters["case_name"] = lambda id: words.spell(case_wording.case_name(id))
    environment.filters["in_words"] = lambda reason: words.spell(reason_wording.reason(reason))
    environment.tests.update(unstable=check_wording.is_unstable, digits=str.isdigit)
    environment.globals.update(
        locale=locale,
        say=say,
        say_n=say_n,
        verdict_wording=verdict_wording,
        check_wording=check_wording,
        rule_change=rule_change,
        page_wording=page_wording,
        tone_of=tone_of,
        case_wording=case_wording,
        erased_token=erased_token,
        is_derived=is_derived,
        split_grouped_name=split_grouped_name,
        evidence_wording=evidence_wording,
        finding_wording=finding_wording,
        request_wording=request_wording,
        run_wording=run_wording,
        stored_case_wording=stored_case_wording,
        erasure_wording=erasure_wording,
        fields_of=msgspec.structs.asdict,
        thread_wording=thread_wording,
        notice_wording=notice_wording,
        stand_in_texts=stand_in_texts,
        trend=trend,
        answers=answer_pairs,
    )
    return environment
