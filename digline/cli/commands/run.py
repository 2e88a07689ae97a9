"""Commands that make runs."""

import sys
from contextlib import redirect_stdout
from functools import partial

import click

from digline.cli import options
from digline.cli.gate_output import GateChoices, gate_options, gate_stored_run
from digline.cli.progress import progress_bar
from digline.cli.terminal import Terminal
from digline.core.answers import later_answers
from digline.core.checks.warnings import doubts
from digline.core.document.run import Run
from digline.core.gate.judgement import headline
from digline.core.gate.verdict import EXIT_OK, EXIT_UNJUDGED, RunVerdict
from digline.core.phrases import Phrase, say, say_n
from digline.core.policy import NO_OVERRIDES
from digline.host import git
from digline.host.runs.asking_again import bound_in_words, run_in_doubt, settle
from digline.host.runs.commits import ON_A_CLEAN_CHECKOUT, require_commit
from digline.host.runs.lookup import LATEST
from digline.host.runs.new_details import new_run_info
from digline.host.runs.runner import checkout_to_run, rejudge_run, run_suite
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import Checkout, SuiteOptions, open_checkout
from digline.host.workspace import Workspace
from digline.report.json_output import run_json
from digline.report.wording.erasure_wording import set_aside
from digline.report.wording.verdict_wording import REJUDGED, tally
from digline.run.plan import CallPlan
from digline.store.baselines.baseline import BASELINES
from digline.store.baselines.policies import read_policies
from digline.store.cases.database import STORED_CASES

_ERRORS_SHOWN = 3
_JOBS = click.IntRange(1, 1024)


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in given if not all(pair.partition("=")[:2])]:
        raise click.BadParameter(f"{malformed[0]!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in given)


_measuring = options.stacked(
    options.on_suite,
    options.label,
    click.option(
        "--meta", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="Record this with the run."
    ),
    options.which_cases,
)


@click.command()
@_measuring
@click.option("--compare", is_flag=True, help="Then gate this very run, as compare does.")
@gate_options
@click.option("--target", metavar="PATH[:ATTR]", help="Call this target in place of the suite's.")
@click.option("--jobs", type=_JOBS, help="Cases at a time. Default: 1, or 8 for a service or a model.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="Give up on a call after this long.",
)
@click.option(
    "--retries",
    type=click.IntRange(0, 100),
    default=0,
    help="Repeat a call that timed out, or met a busy service.",
)
@click.option(
    "--resume",
    metavar="[KEY]",
    is_flag=False,
    flag_value=LATEST,
    help="Finish an interrupted or undecided run.",
)
@click.option(
    "--keep-errors", is_flag=True, help="With --resume, do not repeat the cases that ended in errors."
)
def run(
    suite_options: SuiteOptions,
    terminal: Terminal,
    compare: bool,
    choices: GateChoices,
    label: str,
    meta: dict[str, str],
    cases: CaseChoice,
    target: str | None,
    jobs: int | None,
    timeout: float | None,
    retries: int,
    resume: str | None,
    keep_errors: bool,
) -> int:
    """Run the suite, store the run, and print its key."""
    if not compare and (
        choices.overrides != NO_OVERRIDES or choices.commit or choices.junit or choices.markdown
    ):
        raise click.UsageError("The flags of a gate go with --compare.")
    info = new_run_info("run", label)
    checkout = checkout_to_run(suite_options, target=target, cases=cases, resume=resume)
    _warn(terminal, checkout)
    if compare:  # before anything is spent
        choices.overrides.for_one_call(read_policies(checkout.stored).present)
        if choices.commit is not None:
            require_commit(checkout.git_commit or "", choices.commit, checkout.root, ON_A_CLEAN_CHECKOUT)
    plans: list[CallPlan] = []

    def announce(plan: CallPlan) -> None:
        plans.append(plan)
        for line in (_plan_in_words(plan), *bound_in_words(checkout, choices.overrides)):
            terminal.line(line, stderr=True)

    try:
        # Whatever the target prints must not be taken for the key.
        with redirect_stdout(sys.stderr), progress_bar(terminal, len(checkout.suite.cases)) as advance:
            if resume and (doubt := run_in_doubt(checkout.stored, resume, choices.overrides)):
                announce(CallPlan(0, 0, len(doubt.run.results), 0))
                again = partial(advance, len(checkout.suite.cases))
                made = settle(checkout, doubt.run.key, doubt.verdict.policy, jobs=jobs, on_progress=again)
            else:
                made = run_suite(
                    checkout,
                    info=info,
                    metadata=meta,
                    jobs=jobs,
                    timeout=timeout,
                    retries=retries,
                    resume=resume,
                    keep_errors=keep_errors,
                    overrides=choices.overrides,
                    on_plan=announce,
                    on_progress=advance,
                )
    except KeyboardInterrupt:
        terminal.line(
            say("Interrupted. Finished cases are kept: go on with: digline run --resume"), stderr=True
        )
        raise
    if not compare:
        return _finish(
            terminal, checkout, made, _plan_in_words(plans[0]), plans[0].reused, bool(choices.detail)
        )
    _print_tally(terminal, made)
    terminal.line(say("Run {key}", key=made.key), stderr=True)
    workspace = Workspace(checkout.stored, checkout.suite)
    return gate_stored_run(workspace, made.key, checkout.root, choices, terminal, just_made=True)


@click.command()
@_measuring
@options.locale_option()
@options.as_json
@options.which_run()
@click.option("--jobs", type=_JOBS, default=1, help="Cases at a time.")
@click.option(
    "--judge-samples", type=click.IntRange(2, 1000), help="Ask each judge this often about each answer."
)
def rejudge(
    suite_options: SuiteOptions,
    terminal: Terminal,
    as_json: bool,
    label: str,
    meta: dict[str, str],
    cases: CaseChoice,
    reference: str,
    judge_samples: int | None,
    jobs: int,
) -> int:
    """Judge a run's recorded answers under today's checks, without calling the target."""
    info, checkout = new_run_info("rejudge", label), open_checkout(suite_options, cases=cases)
    _warn(terminal, checkout)
    with redirect_stdout(sys.stderr):
        made = rejudge_run(
            checkout, reference, info=info, metadata=meta, judge_samples=judge_samples or 0, jobs=jobs
        )
    return _finish(terminal, checkout, made, REJUDGED, 0, as_json)


def _warn(terminal: Terminal, checkout: Checkout) -> None:
    """Of what does not stop a run, and makes it worth less than it seems."""
    for doubt in doubts(checkout.suite.assertions):
        terminal.line(doubt, colour="yellow", stderr=True)
    if not checkout.cases_version and STORED_CASES.file(checkout.stored).exists():
        unused = say("The store holds cases for this suite, which are not used without --stored-cases.")
        terminal.line(unused, colour="yellow", stderr=True)
    if checkout.git_commit is None and (read_error := git.read_error(checkout.root)):
        terminal.refusal(read_error)
        terminal.line(say("This run will record no commit."), colour="yellow", stderr=True)


def _finish(
    terminal: Terminal, checkout: Checkout, made: Run, sentence: Phrase, reused: int, as_json: bool
) -> int:
    alone = _print_tally(terminal, made)
    if alone.run.unjudged:
        terminal.line(
            say(
                "Read the reasons with: digline report --locale {locale} --out report.html",
                locale=terminal.locale,
            ),
            stderr=True,
        )
    elif BASELINES.file(checkout.stored).exists():
        terminal.line(say("Compare it with the baseline with: digline compare"), stderr=True)
    elif not made.rejudged_from:
        terminal.line(say("Approve a run with: digline promote --run latest --replacing none"), stderr=True)
    if as_json:
        terminal.json(run_json(made, sentence=terminal.words(sentence), reused=reused))
    else:
        terminal.line(made.key)
    return EXIT_UNJUDGED if made.nothing_judged else EXIT_OK


def _print_tally(terminal: Terminal, made: Run) -> RunVerdict:
    alone = headline(None, made, None)
    terminal.line(tally(alone), bold=True, stderr=True)
    if n := sum(response.oversize for case in made.results for response in case.responses):
        too_long = say_n("{n} answer was too long to record.", "{n} answers were too long to record.", n)
        terminal.line(too_long, colour="yellow", stderr=True)
    if n := sum(map(later_answers, made.results)):
        terminal.line(
            say_n("{n} more answer was asked for.", "{n} more answers were asked for.", n), stderr=True
        )
    if erased := set_aside(made):
        terminal.line(erased, colour="yellow", stderr=True)
    # A reason can quote the owner's data, so it is shown to a person and kept out of a pipeline's log.
    reasons = dict.fromkeys(verdict.reason for verdict in made.verdicts() if verdict.errored)
    for reason in list(reasons)[:_ERRORS_SHOWN] if sys.stderr.isatty() else ():
        terminal.line(reason, indent=2, colour="magenta", stderr=True)
    return alone


def _plan_in_words(plan: CallPlan) -> Phrase:
    if not plan.samples:
        return say("The cases that are in doubt are asked again.")
    calls = [say_n("{n} call to the target", "{n} calls to the target", plan.target_calls)]
    if plan.judge_calls:
        calls.append(say_n("{n} call to a judge", "{n} calls to a judge", plan.judge_calls))
    return say("This run makes {calls}.", calls=calls)
