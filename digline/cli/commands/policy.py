"""The owner's choices about how a suite is judged, and about requests to run it."""

from dataclasses import asdict
from typing import Any

import click

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides, RequestPolicy
from digline.host.activity import at_terminal, system_user
from digline.host.requests.rules import set_request_policy
from digline.host.suites.checkout import SuiteOptions
from digline.host.workspace import named_place, open_workspace
from digline.report.json_output import OUTPUT_VERSION
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import change_policy, read_policies, read_request_policy


@click.command("policy")
@options.on_suite
@options.locale_option()
@options.overriding
@options.stacked(*map(options.setting_flag, RequestPolicy.declared()))
@options.as_json
def policy_command(
    suite_options: SuiteOptions, terminal: Terminal, overrides: Overrides, as_json: bool, **of_requests: Any
) -> None:
    """Print the suite's policy, or change it. Every gate and every page then goes by it."""
    if changes := Overrides(**of_requests):
        stored = named_place(suite_options)  # it may be wanted before the worker first starts
        rules = _change_rules(stored, changes, terminal)
    else:
        rules = read_request_policy(stored := open_workspace(suite_options).stored)
    if overrides == NO_OVERRIDES:
        policy = read_policies(stored).present
    else:
        policy = change_policy(stored, overrides.applied_to, by=system_user(), at=timestamp())
    settings = asdict(policy) | asdict(rules)
    if as_json:
        terminal.json({"output_version": OUTPUT_VERSION, **settings})
        return
    for (name, value), meaning in zip(settings.items(), policy.in_words() + rules.in_words(), strict=True):
        terminal.line(f"--{name.replace('_', '-')} {value}", bold=True)
        terminal.line(meaning, indent=2)


def _change_rules(stored: StoredSuite, changes: Overrides, terminal: Terminal) -> RequestPolicy:
    before = read_request_policy(stored)
    rules = set_request_policy(stored, changes.applied_to, at_terminal(stored.root))
    terminal.warn(list(rules.new_risks(before).values()))
    if stored not in suites_in(stored.root, stored.tenant):
        terminal.warn(
            [
                say(
                    "The store has no suite {name} yet. Check the spelling.",
                    name=f"{stored.tenant}/{stored.name}",
                )
            ]
        )
    return rules
