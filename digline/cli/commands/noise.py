"""The command that says how much an unchanged system varies."""

from dataclasses import asdict

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.gate.noise_study import Alarms, Noise, Sensitivity, study
from digline.core.phrases import Phrase, say, say_n
from digline.host.runs.repeats import Repeats, repeats
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import open_workspace
from digline.report.json_output import OUTPUT_VERSION
from digline.report.wording.evidence_wording import JUDGE_ONLY, points

_MOST_LINES = 20


@click.command()
@options.on_suite
@click.option(
    "--run",
    "references",
    metavar="KEY",
    multiple=True,
    help="A run of the configuration, or each run to use. Default: latest.",
)
@click.option(
    "--last", type=click.IntRange(min=1), default=6, help="How many runs to read at most. Default: 6."
)
@click.option(
    "--fall", type=float, default=0.05, help="The fall in mean score that should show. Default: 0.05."
)
@options.setting_flag("false_alarms")
@options.locale_option()
@options.as_json
def noise(
    suite_options: SuiteOptions,
    references: tuple[str, ...],
    last: int,
    fall: float,
    false_alarms: float | None,
    terminal: Terminal,
    as_json: bool,
) -> None:
    """Show how much the runs of one configuration differ by chance."""
    workspace = open_workspace(suite_options)
    chosen = repeats(workspace.stored, workspace.find_run, references, last)
    for fault in chosen.faults:
        terminal.refusal(fault)
    found = study(chosen.runs, fall=fall, false_alarms=false_alarms)
    if as_json:
        selection = {"left_out": chosen.left_out, "damaged": len(chosen.faults), "commits": chosen.commits}
        terminal.json({"output_version": OUTPUT_VERSION, **asdict(found), **selection})
        return
    for line in _opening(chosen, found):
        terminal.line(line)
    sections = [
        (say("Unstable cases"), _unstable(found)),
        (say("The gates, between these runs"), _gates(found)),
        (say("Attempts needed to see a fall of {size} points out of 100", size=points(fall)), _needs(found)),
    ]
    for title, lines in sections:
        terminal.heading(title)
        for line in lines:
            terminal.line(line, indent=2)


def _opening(chosen: Repeats, found: Noise) -> list[Phrase]:
    lines = [
        say_n(
            "{n} run of the configuration of {key}.",
            "{n} runs of the configuration of {key}.",
            len(found.runs),
            key=found.runs[0],
        )
    ]
    if chosen.left_out:
        lines.append(
            say_n(
                "{n} run was left out: it had another set-up or other questions, or was judged again.",
                "{n} runs were left out: they had another set-up or other questions, or were judged again.",
                chosen.left_out,
            )
        )
    if chosen.commits > 1:
        lines.append(say("They come from different commits, so a change in the code may pass for noise."))
    return [*lines, JUDGE_ONLY] if found.judge_only else lines


def _unstable(found: Noise) -> list[Phrase]:
    if not found.measured:
        return [_not_measured()]
    count = len({case.case_id for case in found.unstable})
    lines = [
        say_n(
            "{n} of {cases} cases is unstable.",
            "{n} of {cases} cases are unstable.",
            count,
            cases=found.cases,
        )
    ]
    for case in found.unstable[:_MOST_LINES]:
        what = say_n(
            "passed {n} of {total} attempts",
            "passed {n} of {total} attempts",
            case.passed,
            total=case.attempts,
        )
        lines.append(say("{subject}: {what}.", subject=f"{case.case_id}, {case.check}", what=what))
    if (more := len(found.unstable) - _MOST_LINES) > 0:
        lines.append(say_n("{n} more: --json", "{n} more: --json", more))
    return lines


def _gates(found: Noise) -> list[Phrase]:
    def told(gate: str, alarms: Alarms) -> Phrase:
        return say(
            "--gate {gate}: red on {red} of {pairs} pairs, no verdict on {unjudged}.",
            gate=gate,
            **asdict(alarms),
        )

    if not found.rules.pairs:
        return [say("This takes two runs. Run the suite again, with nothing changed.")]
    return [told("rules", found.rules), told("evidence", found.evidence)]


def _needs(found: Noise) -> list[Phrase]:
    if not found.measured:
        return [_not_measured()]
    return [_need(check) for check in found.checks] or [say("No check varied, so one attempt is enough.")]


def _need(check: Sensitivity) -> Phrase:
    needed = check.samples_needed or say("no number is enough without more cases")
    if check.samples == 1:
        return say(
            "{check}: {needed}. The suite takes one, which shows no noise.", check=check.check, needed=needed
        )
    return say(
        "{check}: {needed}. The suite takes {samples}, which show a fall of {size}.",
        check=check.check,
        needed=needed,
        samples=check.samples,
        size=points(check.detectable),
    )


def _not_measured() -> Phrase:
    return say("Not known: no case was attempted twice.")
