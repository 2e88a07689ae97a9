"""The software house's commands. They need no case, and print no name."""

import os
from pathlib import Path

import click

from digline.cli import options
from digline.cli.gate_output import GateChoices, conclude, gate_options
from digline.cli.terminal import Terminal
from digline.core.cases import Case
from digline.core.document.run import Run
from digline.core.perimeter.redaction import run_to_json
from digline.core.phrases import say, say_n
from digline.core.policy import Policy
from digline.core.refusals import Refusal, unless_refused
from digline.core.validation import require_choice
from digline.host.house import adoption, verification
from digline.host.house.gate import NAMES_ARE_ABSENT, judge_projections, labels_from
from digline.host.house.projection_files import read_facts, read_projection
from digline.host.suites.checkout import SuiteOptions
from digline.report.gate.summary import GateSummary
from digline.store.base.layout import StoredSuite

_facts = click.option(
    "--facts", type=options.EXISTING_FILE, help="What digline project --facts wrote for this document."
)
_claimed_commit = click.option(
    "--commit",
    metavar="SHA",
    help="The commit that the baseline was measured on. Default: the one it recorded.",
)
_RESULTS = {
    "holds": (say("Holds"), "green"),
    "fails": (say("Does not hold"), "red"),
    "unchecked": (say("Could not be checked"), "magenta"),
}


@click.command()
@options.in_store
@options.locale_option()
@options.at_the_owners
@click.option(
    "--run", "reference", metavar="KEY", help="Fetch this run, or latest, in place of the baseline."
)
@click.option("--out", type=options.FILE, help="Where the run goes. Default: standard output.")
@click.option(
    "--stand-ins", type=options.FILE, help="Write the released stand-ins to this cases file instead."
)
@_claimed_commit
def pull(
    root: Path,
    store: Path,
    terminal: Terminal,
    server: str,
    tenant: str,
    name: str,
    reference: str | None,
    out: Path | None,
    stand_ins: Path | None,
    commit: str | None,
) -> None:
    """Fetch the projected baseline, a projected run or the stand-ins, with the API token in DIGLINE_TOKEN."""
    from digline.host.house.client import OwnersServer

    if out and reference is None:
        raise click.UsageError("--out goes with --run.")
    if commit and reference is not None:
        raise click.UsageError("--commit is for the baseline's key. For a run, give it to: digline gate")
    if stand_ins and (reference or commit):
        raise click.UsageError("--stand-ins goes with neither --run nor --commit.")
    owner = OwnersServer(server, tenant, name, terminal.locale)
    if stand_ins:
        _write_stand_ins(terminal, owner.stand_ins(), stand_ins)
        return
    if reference is None:
        _adopt(terminal, owner.baseline(), owner.policy(), root, store, commit)
        return
    run = owner.run(reference)
    for note in adoption.keep_facts(StoredSuite(store, tenant, name), owner.facts(run.key)):
        terminal.line(note, colour="yellow", stderr=True)
    terminal.document(run_to_json(run), out)
    terminal.line(say("Run {key}", key=run.key), stderr=True)


@click.command()
@click.argument("file", type=options.EXISTING_FILE)
@options.in_store
@options.locale_option()
@_claimed_commit
@_facts
def adopt(
    file: Path, root: Path, store: Path, terminal: Terminal, commit: str | None, facts: Path | None
) -> None:
    """Take a projected baseline from a file, as pull does from the server."""
    baseline = read_projection(file)
    _adopt(terminal, baseline, read_facts(facts, baseline).policy if facts else None, root, store, commit)


@click.command()
@click.argument("run_file", type=options.FILE)
@gate_options
@options.on_suite
@click.option("--baseline", type=options.FILE, help="Default: the one that pull or adopt wrote.")
@_facts
def gate(
    run_file: Path,
    suite_options: SuiteOptions,
    terminal: Terminal,
    choices: GateChoices,
    baseline: Path | None,
    facts: Path | None,
) -> int:
    """Compare a projected run with the projected baseline. Here --suite only gives the checks their names."""
    judgement, notes = judge_projections(
        suite_options,
        run_file,
        choices.overrides,
        baseline_file=baseline,
        facts_file=facts,
        commit=choices.commit,
    )
    labels = labels_from(suite_options.suite, suite_options.root, judgement) if suite_options.suite else {}
    return conclude(GateSummary(judgement, labels, [*notes, NAMES_ARE_ABSENT]), choices, terminal)


@click.command()
@options.on_suite
@options.locale_option()
@click.option("--branch", help="The default branch. Default: origin's, or else main or master.")
def verify(suite_options: SuiteOptions, terminal: Terminal, branch: str | None) -> int:
    """Check the key: the rules at its commit are the baseline's, and that commit was merged."""
    findings = verification.verify_key(suite_options, branch)
    for finding in findings:
        state, colour = _RESULTS[finding.result]
        terminal.line(say("{state}. {summary}", state=state, summary=finding.words), colour=colour)
        if finding.cause:
            terminal.refusal(finding.cause)
    terminal.line(
        say("This is about the rules, and says nothing of the cases that they judged."), stderr=True
    )
    return verification.exit_code(findings)


def _write_stand_ins(terminal: Terminal, cases: list[Case], path: Path) -> None:
    """It replaces only a file of stand-ins: a slip must not cost the house its own cases."""
    from digline.cases.case_files import load_cases
    from digline.cases.export import ENDINGS, write_case_file

    require_choice("--stand-ins", ending := path.suffix.lower(), ENDINGS)
    if path.is_file() and path.stat().st_size:
        found = unless_refused(lambda: load_cases(path), [])
        if not (found and all(case.id.startswith("stand-in.") for case in found)):
            raise Refusal(say("{path} exists already.", path=str(path)), say("Write it somewhere else."))
    if not cases:
        terminal.line(say("No stand-in is released."), colour="yellow")
        if path.is_file():
            path.unlink()
            terminal.line(say("Those in {path} were taken back, so it is removed.", path=str(path)))
        return
    terminal.document(write_case_file(cases, ending), path)
    terminal.line(
        say_n("{n} stand-in is in {path}.", "{n} stand-ins are in {path}.", len(cases), path=str(path))
    )
    terminal.line(say("Run them with: digline run --cases {path}", path=str(path)), stderr=True)


def _adopt(
    terminal: Terminal, baseline: Run, policy: Policy | None, root: Path, store: Path, commit: str | None
) -> None:
    adopted = adoption.adopt(baseline, policy, root=root, store=store, commit=commit)
    terminal.line(say("The baseline is now {key}.", key=baseline.key), colour="green")
    if adopted.commit:
        terminal.line(say("Its key claims the commit {commit}.", commit=adopted.commit))
    terminal.line(say("Commit {paths}.", paths=[os.path.relpath(file) for file in adopted.files]))
    for caution in adopted.cautions:
        terminal.line(caution, colour="yellow", stderr=True)
