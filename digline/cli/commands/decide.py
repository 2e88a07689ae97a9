"""Commands for a person's decision about a run, and for handing its result over."""

from pathlib import Path
from typing import get_args

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.document.codec import run_to_json
from digline.core.wording import say
from digline.host import promoting
from digline.host.activity import at_terminal, system_user
from digline.host.deciding import decide
from digline.host.projecting import close_baselines, project_stored
from digline.host.workspace import Request, open_workspace, rules_in_force, verify
from digline.store.register import Disposition

_reason = click.option("--reason", default="", help="Why. It is kept in the store, and never projected.")


@click.command()
@options.on_suite
@options.which_run(required=True)
@options.speaking()
@click.option("--target", metavar="PATH[:ATTR]", help="The target that ran, if it declares prices.")
@click.option("--cases", type=options.FILE, help="The cases that ran, if a measure is by group.")
@click.option("--replacing", metavar="KEY|none", required=True, help="The baseline that you compared with.")
@click.option("--accepting-pin", metavar="PATH", multiple=True, help="Accept that this pinned file changed.")
@click.option(
    "--accepting-rules", metavar="HASH", help="Without a suite: accept other rules than the baseline's."
)
@_reason
def promote(
    request: Request,
    reference: str,
    terminal: Terminal,
    target: str | None,
    cases: Path | None,
    replacing: str,
    accepting_pin: tuple[str, ...],
    accepting_rules: str | None,
    reason: str,
) -> None:
    """Make a run the baseline."""
    workspace = open_workspace(request)
    baseline = promoting.promote(
        workspace.stored,
        workspace.find_key(reference),
        replacing=replacing,
        rules=rules_in_force(request, workspace.suite, target=target, cases=cases)
        if workspace.suite
        else accepting_rules,
        accepting_pins=accepting_pin,
        by=system_user(),
        reason=reason,
    )
    terminal.line(say("The baseline is now {key}.", key=baseline.key), colour="green")


@click.command()
@options.on_suite
@options.which_run(required=True)
@options.speaking()
@click.option(
    "--disposition", type=click.Choice(get_args(Disposition)), required=True, help="What you decided."
)
@_reason
def register(
    request: Request, reference: str, terminal: Terminal, disposition: Disposition, reason: str
) -> None:
    """Record a decision about a run. It promotes nothing."""
    workspace = open_workspace(request)
    decision = decide(
        workspace.stored, workspace.find_key(reference), disposition, by=system_user(), reason=reason
    )
    terminal.line(say("Recorded for {key}: {disposition}.", key=decision.run.key, disposition=disposition))


@click.command()
@options.on_suite
@options.speaking()
@click.option(
    "--run", "reference", metavar="KEY", default="baseline", help="baseline (the default), latest or a key."
)
@click.option("--out", type=options.FILE, help="Default: standard output.")
def project(request: Request, reference: str, terminal: Terminal, out: Path | None) -> None:
    """Write the baseline, or a run, with a token for every name."""
    workspace = open_workspace(request)
    projection = project_stored(workspace.stored, reference)
    verify("--env", workspace.environment, projection.environment)
    at_terminal(request.store).does(projection.tenant, "projected", projection.suite, projection.key)
    terminal.document(run_to_json(projection), out)
    terminal.warn_of_tracked(close_baselines(request.store))
    terminal.line(say("Projected {key}: it holds no name, reason or answer.", key=projection.key), aside=True)
    left = say(
        "It still holds scores, counts, times, the tenant, suite, environment and commit, "
        "and digests of the rules, with which a guess at the rules or the groups can be confirmed."
    )
    terminal.line(left, aside=True)
