"""The one step of the software house's pipeline."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click
import msgspec

from digline.cli import options
from digline.cli.gate_output import Brief, GateChoices, conclude, conclude_briefly, result_options
from digline.cli.terminal import Terminal
from digline.cli.thread_output import print_thread
from digline.core.gate.request_status import RequestStatus
from digline.core.gate.verdict import EXIT_UNJUDGED, VerdictState, tone_of
from digline.core.phrases import Phrase, say
from digline.core.refusals import unless_refused
from digline.core.threads import SharedThread
from digline.host.house.client import OwnersServer
from digline.host.house.gate import NAMES_ARE_ABSENT, labels_from
from digline.host.house.requesting import RequestOutcome, request_run
from digline.report.gate.summary import GateSection, GateSummary
from digline.report.wording import request_wording, thread_wording, verdict_wording
from digline.report.wording.finding_wording import WHAT_WENT_WRONG, in_one_line

EXIT_NOT_FINISHED = 75
_LONGEST_WAIT = 7 * 24 * 3600


@click.command()
@options.at_the_owners
@click.option("--commit", metavar="SHA", required=True, help="The commit's full id.")
@click.option(
    "--change", default="", metavar="NAME", help="The pull request that it belongs to, such as its number."
)
@options.label
@click.option(
    "--wait",
    type=click.IntRange(0, _LONGEST_WAIT),
    default=0,
    metavar="SECONDS",
    help="Wait this long for the verdict.",
)
@click.option("--again", is_flag=True, help="Try once more a commit that failed to run.")
@result_options
@click.option("--suite", metavar="PATH[:ATTR]", help="Gives the checks their names.")
@options.root
def request(
    server: str,
    tenant: str,
    name: str,
    change: str,
    label: str,
    wait: int,
    again: bool,
    suite: str | None,
    root: Path,
    terminal: Terminal,
    choices: GateChoices,
) -> int:
    """Have the owner's worker run a commit, and give its verdict. The API token is in DIGLINE_TOKEN."""
    owner, tell = OwnersServer(server, tenant, name, terminal.locale), _telling(terminal)
    answer = request_run(
        owner, choices.commit or "", label, again=again, change=change, wait=wait, on_status=tell
    )
    replies = _replies(owner, answer.status)
    labels = unless_refused(owner.check_names, []) or {} if answer.judgement else {}
    if suite and answer.judgement:
        labels |= labels_from(suite, root.resolve(), answer.judgement)
    exit_code = _conclude(f"{tenant}.{name}", answer, labels, replies, choices, terminal)
    for thread in () if choices.detail else replies:
        print_thread(terminal, thread)
    return exit_code


def _replies(owner: OwnersServer, status: RequestStatus) -> list[SharedThread]:
    """The threads about its run in which something was released. The verdict stands without them."""
    found = unless_refused(lambda: owner.threads(status.run), []) if status.run else None
    return [each for each in found or () if any(message.kind != "question" for message in each.messages)]


def _conclude(
    suite: str,
    answer: RequestOutcome,
    labels: Mapping[str, str],
    replies: list[SharedThread],
    choices: GateChoices,
    terminal: Terminal,
) -> int:
    status = answer.status
    more = {
        "request": msgspec.to_builtins(status),
        "cause": status.cause,
        "accepted": status.accepted,
        "findings": msgspec.to_builtins(status.findings),
        "threads": msgspec.to_builtins(replies),
    }
    if answer.judgement:
        notes = [*request_wording.changed_checks(status), *_about(status), *answer.notes, NAMES_ARE_ABSENT]
        summary = GateSummary(answer.judgement, labels, notes, status.accepted)
        return conclude(summary, choices, terminal, exit_code=summary.exit_code, check_names=labels, **more)
    for line in (status.setup_log or "").splitlines():
        terminal.line(line, indent=2, stderr=True)
    exit_code, tone, lines, verdict = _in_brief(answer)
    verdict.pop("exit_code", None)
    brief = Brief(exit_code, tone, lines, _sections(status), _about(status))
    return conclude_briefly(suite, brief, choices, terminal, **verdict, **more)


def _sections(status: RequestStatus) -> list[GateSection]:
    changed = [
        say("{path} differs from the approved version.", path=path)
        for path, has_changed in status.files.items()
        if has_changed
    ]
    found = [
        GateSection(WHAT_WENT_WRONG, list(map(in_one_line, status.findings)), "worse"),
        GateSection(say("What got worse"), list(map(request_wording.worse_case, status.worse)), "worse"),
        GateSection(say("What changed"), changed, "neutral"),
    ]
    return [section for section in found if section.lines]


def _in_brief(answer: RequestOutcome) -> tuple[int, VerdictState, list[Phrase], dict[str, Any]]:
    status = answer.status
    if status.is_open or answer.unreachable:
        why = [answer.unreachable.message] if answer.unreachable else _progress(status)
        lines = [say("The request has not finished."), *why, say("Ask again, or wait longer with --wait.")]
        return EXIT_NOT_FINISHED, "no_baseline", lines, {"state": "unfinished"}
    if status.result is None or status.exit_code is None:
        opening = say("{state}: {cause}", state=verdict_wording.STATE_WORDS["unjudged"], cause=status.cause)
        opening = say("Replaced") if status.cause == "replaced" else opening
        lines = [opening, *request_wording.why_not_run(status), request_wording.advice(status)]
        return EXIT_UNJUDGED, "unjudged", lines, {"state": "unjudged", "unjudged_causes": [status.cause]}
    tally, (first, *others) = status.result, request_wording.outcome(status)
    lines = [say("{state}. {summary}", state=request_wording.title(tally), summary=first), *others]
    if status.accepted and not status.lapsed:
        lines = request_wording.as_accepted([first, *others], tally.state)
    else:
        lines = [*request_wording.standing(status), *lines]
    if status.house_sees != "tokens" and (
        status.house_sees == "counts" or tally.worse_cases > len(status.worse)
    ):
        lines.append(request_wording.SHOWN[status.house_sees])
    verdict = {"run_key": status.run, "baseline_key": status.baseline_key, **msgspec.to_builtins(tally)}
    tone = "worse" if status.rejected else "unjudged" if status.lapsed else tone_of(tally)
    return status.exit_code, "not_worse" if status.accepted else tone, lines, verdict


def _about(status: RequestStatus) -> list[Phrase]:
    retrying = request_wording.retrying(status.result) if status.result else []
    about_a_case = " --case TOKEN" if status.house_sees == "tokens" or status.worse else ""
    command = f"digline ask --run {status.run}{about_a_case} TEXT"
    asking = [thread_wording.with_the_address(say("Ask the owner of the data"), command)]
    for finding in status.findings[:1]:
        asking.append(
            say(
                "To ask about a finding, put its kind in the place of the case: {flag}",
                flag=f"--finding {finding.kind}",
            )
        )
    asking = asking if status.run and status.exit_code else []
    run = [say("Run {key}", key=status.run)] if status.run and status.house_sees != "tokens" else []
    suspects = [request_wording.suspects(status.suspects)] if status.suspects else []
    return [
        *suspects,
        *run,
        say("Request {id}", id=status.id),
        *([request_wording.REUSED] if status.reused else ()),
        *retrying,
        *asking,
    ]


def _progress(status: RequestStatus) -> list[Phrase]:
    return [request_wording.progress(status), *(() if status.worker_alive else [request_wording.NO_WORKER])]


def _telling(terminal: Terminal) -> Callable[[RequestStatus], None]:
    """A line for each change, so that a pipeline's log stays short."""
    told: list[Phrase] = []

    def tell(status: RequestStatus) -> None:
        if (lines := _progress(status)) != told:
            told[:] = lines
            for line in lines:
                terminal.line(line, stderr=True)

    return tell
