"""The owner's choices about how a suite is judged."""

from dataclasses import asdict

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.gate.policy import NO_OVERRIDES, Overrides
from digline.host.activity import system_user
from digline.host.clock import timestamp
from digline.host.runs.workspace import open_workspace
from digline.host.suites.checkout import SuiteOptions
from digline.report.json_output import OUTPUT_VERSION
from digline.report.wording.run_wording import policy_in_words
from digline.store.policies import change_policy, read_policies


@click.command("policy")
@options.on_suite
@options.locale_option()
@options.overriding
@options.as_json
def policy_command(
    suite_options: SuiteOptions, terminal: Terminal, overrides: Overrides, as_json: bool
) -> None:
    """Print the suite's policy, or change it. Every gate and every page then goes by it."""
    stored = open_workspace(suite_options).stored
    if overrides == NO_OVERRIDES:
        policy = read_policies(stored).present
    else:
        policy = change_policy(stored, overrides.applied_to, by=system_user(), at=timestamp())
    if as_json:
        terminal.json({"output_version": OUTPUT_VERSION, **asdict(policy)})
        return
    for (name, value), meaning in zip(
        asdict(policy).items(), policy_in_words(policy, terminal.words), strict=True
    ):
        terminal.line(f"--{name.replace('_', '-')} {value}", bold=True)
        terminal.line(meaning, indent=2)
