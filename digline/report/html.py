"""HTML from the templates, which the report file and the dashboard share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from digline.core.comparison.compare import Comparison
from digline.core.comparison.headline import headline
from digline.core.comparison.judgement import Judgement
from digline.core.comparison.rule_wording import rule_change
from digline.core.document.run import Run
from digline.core.wording import Phrase, say, say_n
from digline.report import check_wording, verdict_wording
from digline.report.explanation import explain
from digline.report.language import language
from digline.report.sheet import Sheet, distinct_answers
from digline.report.trend import TREND_RULES, trend_points

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True, slots=True)
class Page:
    """A part of a long list. The links are None at either end."""

    items: Sequence[Any]
    number: int = 1
    count: int = 1
    previous: str | None = None
    next: str | None = None
    asked_for: bool = False


def render_html(
    comparison: Comparison, run: Run, baseline: Run, *, locale: str, declared: object = None
) -> str:
    """One self-contained file, with no script and no answers."""
    return render_report(
        Sheet(Judgement(run, baseline, comparison, headline(comparison, run, baseline))), locale
    )


def render_run_html(run: Run, *, locale: str) -> str:
    """The report on a run that has no baseline."""
    return render_report(Sheet(Judgement.of(run, None)), locale)


def render_report(sheet: Sheet, locale: str) -> str:
    stylesheet = (files("digline") / "static" / "digline.css").read_text("utf-8")
    return render(
        "report.html",
        locale,
        sheet=sheet,
        served=False,
        stylesheet=stylesheet,
        paged=lambda name, items: Page(items),
    )


def render(template: str, locale: str, /, **context: object) -> str:
    return _environment(locale).get_template(template).render(context)


@cache
def _environment(locale: str) -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    words = language(locale)
    environment = Environment(
        loader=FileSystemLoader(str(files("digline") / "templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # A phrase is translated as it is written out, and escaped after that: it never holds markup.
        finalize=lambda value: words(value) if isinstance(value, Phrase) else value,
    )
    environment.filters.update(spell=words.spell, percent=words.percent, moment=words.moment, day=words.day)
    environment.globals.update(
        locale=locale,
        say=say,
        say_n=say_n,
        verdict_wording=verdict_wording,
        check_wording=check_wording,
        rule_change=rule_change,
        trend_points=trend_points,
        trend_rules=TREND_RULES,
        explain=explain,
        distinct_answers=distinct_answers,
    )
    return environment
