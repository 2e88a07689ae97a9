"""Bringing in other tools' results."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import EXIT_OK, EXIT_UNJUDGED
from digline.core.phrases import say, say_n
from digline.core.promotion import obstacles
from digline.core.validation import as_ratio, is_number
from digline.host.runs.imported import import_run
from digline.host.runs.new_details import new_run_info
from digline.host.runs.refused import noting_refusal
from digline.imports.inspect_logs import read_inspect
from digline.imports.promptfoo import read_promptfoo
from digline.imports.results import Results
from digline.imports.scoring import Scoring
from digline.report.wording.erasure_wording import set_aside
from digline.report.wording.verdict_wording import tally
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import BASELINES
from digline.store.runs.documents import run_keys

T = TypeVar("T")


def _by_check(flag: str, name: str, form: str, read: Callable[[str], T], about: str) -> options.Decorator:
    def pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, T]:
        values = {}
        for pair in given:
            check, _, value = pair.rpartition("=")
            try:
                values[check] = read(value if check else "")
            except ValueError:
                raise click.BadParameter(f"{pair!r} is not CHECK={form}. {about}") from None
        return values

    return click.option(flag, name, metavar=f"CHECK={form}", multiple=True, callback=pairs, help=about)


def _threshold(text: str) -> float:
    return float(as_ratio("--threshold", text))


def _scale(text: str) -> tuple[float, float]:
    worst, best = map(float, text.split(":"))
    if not is_number(best - worst) or best == worst:
        raise ValueError(text)
    return worst, best


def _commit(context: click.Context, parameter: click.Parameter, given: str | None) -> str | None:
    if given is not None and not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", given):
        raise click.BadParameter(f"{given!r} is not a whole commit hash, as git rev-parse HEAD prints it")
    return given


_importing = options.stacked(
    click.argument("file", type=options.FILE),
    click.option("--tenant", required=True, help="Whose data this is."),
    click.option("--name", required=True, help="The suite to store it under."),
    click.option("--env", default="imported", help="The environment to record. Default: imported."),
    _by_check(
        "--threshold", "thresholds", "VALUE", _threshold, "The passing score, from 0 to 1. Default: 1."
    ),
    _by_check("--scale", "scales", "WORST:BEST", _scale, "The ends of a check's values. Default: 0:1."),
    click.option("--without", metavar="CHECK", multiple=True, help="Leave this check out."),
    click.option("--commit", metavar="SHA", callback=_commit, help="The commit that was measured."),
    options.label,
    options.in_store,
    options.locale_option(),
)


@click.group("import")
def import_group() -> None:
    """Store another tool's result file as a run."""


@import_group.command()
@_importing
def promptfoo(**given: Any) -> int:
    """Import the JSON that promptfoo eval -o writes, and print the run's key."""
    return _import(read_promptfoo, **given)


@import_group.command()
@_importing
def inspect(**given: Any) -> int:
    """Import an Inspect log, .eval or .json, and print the run's key."""
    return _import(read_inspect, **given)


def _import(
    read: Callable[[bytes], Results],
    file: Path,
    root: Path,
    store: Path,
    tenant: str,
    name: str,
    env: str,
    commit: str | None,
    label: str,
    terminal: Terminal,
    **scoring: Any,
) -> int:
    stored = StoredSuite(store, tenant, name)
    with noting_refusal(lambda: stored if run_keys(stored) else None, "not_started"):
        imported = import_run(
            stored,
            file,
            read,
            Scoring(**scoring),
            info=new_run_info("import", label),
            environment=env,
            commit=commit,
        )
    judgement = Judgement.of(imported.run, None)
    run, alone = judgement.run, judgement.verdict
    terminal.line(tally(alone), bold=True, stderr=True)
    if note := set_aside(run):
        terminal.line(note, colour="yellow", stderr=True)
    if imported.stricter:
        note = say(
            "Scores below 1 fail here, though they passed in the file: {checks}. Set a --threshold.",
            checks=imported.stricter,
        )
        terminal.line(note, colour="yellow", stderr=True)
    if imported.cached:
        note = say_n(
            "{n} answer came from promptfoo's cache, not from the application. Run it with --no-cache.",
            "{n} answers came from promptfoo's cache, not from the application. Run it with --no-cache.",
            imported.cached,
        )
        terminal.line(note, colour="yellow", stderr=True)
    if faults := obstacles(judgement):
        note = say("This run cannot become the baseline. {cause}", cause=faults[0].message)
        terminal.line(note, colour="yellow", stderr=True)
    flags = shlex.join(["--tenant", tenant, "--name", name])
    if faults:
        step = f"digline report {flags} --locale {terminal.locale} --out report.html"
    elif BASELINES.file(stored).exists():
        step = f"digline compare {flags}"
    else:
        step = f"digline promote {flags} --run latest --replacing none"
    terminal.line(say("Next: {command}", command=step), stderr=True)
    terminal.line(run.key)
    return EXIT_UNJUDGED if run.nothing_judged else EXIT_OK
