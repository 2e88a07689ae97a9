"""Flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.policy import DEFAULT_POLICY, SETTINGS, Overrides, Policy
from digline.core.refusals import NotFound, Refusal
from digline.core.settings import OneOf
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions
from digline.report.language import LANGUAGES
from digline.store.areas import suites_in
from digline.store.base.files import store_root
from digline.store.base.layout import tenants_in
from digline.store.receipts.intent import suites_being_erased

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
LOCALE = click.Choice(list(LANGUAGES))
root = click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The suite's repository. Default: the current folder.",
)


def stacked(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def locale_option(*, must_choose: bool = False) -> Decorator:
    """Adds --locale, and gives the command a `terminal`."""

    def to_terminal(context: click.Context, parameter: click.Parameter, locale: str) -> Terminal:
        context.ensure_object(dict)["locale"] = locale
        return Terminal(locale)

    chosen: dict[str, Any] = {"required": True} if must_choose else {"default": "en"}
    return click.option(
        "--locale", "terminal", type=LOCALE, callback=to_terminal, help="The language.", **chosen
    )


def in_store(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --root and --store, and gives the command both as folders."""

    @root
    @click.option(
        "--store",
        type=FOLDER,
        envvar="DIGLINE_STORE",
        help="The folder that holds .digline/. Default: the root.",
    )
    @wraps(command)
    def with_folders(root: Path, store: Path | None, **others: Any) -> Any:
        store = store_root(store or root)
        if suites_being_erased(store):
            from digline.store.erasure.eraser import finish_erasures

            finish_erasures(store)
        return command(root=root.resolve(), store=store, **others)

    return with_folders


def on_suite(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that name a suite, and gives the command its `suite_options`."""

    @click.option(
        "--suite", metavar="PATH[:ATTR]", help="Default: suite.py or suite.toml in the current folder."
    )
    @click.option(
        "--tenant", help="Verifies the suite's tenant, or without a suite, chooses one in the store."
    )
    @click.option("--name", help="Chooses a suite in the store by name, without loading its file.")
    @click.option("--env", help="Verifies the environment.")
    @in_store
    @wraps(command)
    def with_request(
        root: Path,
        store: Path,
        suite: str | None,
        tenant: str | None,
        name: str | None,
        env: str | None,
        **others: Any,
    ) -> Any:
        return command(suite_options=SuiteOptions(root, store, suite, tenant, name, env), **others)

    return with_request


def warn_if_empty(terminal: Terminal, store: Path, tenant: str) -> None:
    """A mistyped --tenant gives access to nothing, and would not be noticed."""
    if not suites_in(store, tenant):
        terminal.line(
            say("The store has no run of {tenant} yet.", tenant=tenant), colour="yellow", stderr=True
        )


def which_run(*, required: bool = False) -> Decorator:
    chosen: dict[str, Any] = {"required": True} if required else {"default": "latest"}
    return click.option(
        "--run", "reference", metavar="KEY", help="A key, its beginning, or latest.", **chosen
    )


def json_detail(brief: str) -> Decorator:
    about = "Print JSON: the counts, or every check too."
    return click.option(
        "--json", "detail", type=click.Choice([brief, "full"]), is_flag=False, flag_value=brief, help=about
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
at_the_owners = stacked(
    click.option("--from", "server", metavar="URL", required=True, help="The owner's dashboard."),
    click.option("--tenant", required=True),
    click.option("--name", required=True, help="The suite's name."),
)
label = click.option("--label", default="", metavar="TEXT", help="A name for the run, shown in lists.")


def setting_flag(name: str) -> Decorator:
    """The flag of one of the policy's settings."""
    flag, setting = f"--{name.replace('_', '-')}", SETTINGS[name]
    if isinstance(setting, OneOf):
        return click.option(flag, type=click.Choice(list(setting.options)), help=setting.help)
    kind, metavar = (float, "SHARE") if setting.share else (int, "N")
    return click.option(flag, type=kind, metavar=metavar, help=setting.help)


def overriding(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds a flag for each setting of how a suite is judged, and gives the command its `overrides`."""

    @stacked(*map(setting_flag, Policy.declared()))
    @wraps(command)
    def with_overrides(**given: Any) -> Any:
        overrides = Overrides(**{name: given.pop(name) for name in Policy.declared()})
        overrides.applied_to(DEFAULT_POLICY)  # a bad value is refused before any work
        return command(overrides=overrides, **given)

    return with_overrides


sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook that holds the cases.")


def which_cases(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that replace a suite's cases, and gives the command its `cases`."""

    @click.option("--cases", type=FILE, help="A file whose cases replace the suite's.")
    @sheet
    @click.option("--stored-cases", is_flag=True, help="Use the cases that are kept in the store.")
    @wraps(command)
    def with_choice(cases: Path | None, sheet: str | None, stored_cases: bool, **others: Any) -> Any:
        return command(cases=CaseChoice(cases, sheet, stored_cases), **others)

    return with_choice


def one_tenant(store: Path, named: str | None) -> str:
    tenants = tenants_in(store)
    if len(matching := [tenant for tenant in tenants if named in (None, tenant)]) == 1:
        return matching[0]
    if not tenants:
        raise NotFound(say("The store is empty."), say("Name another with --store."))
    raise Refusal(say("Choose a tenant with --tenant."), say("Choose from {choices}.", choices=tenants))


period = stacked(
    click.option("--since", metavar="DATE", help="From this day, as in 2026-01-01."),
    click.option("--until", metavar="DATE", help="Up to and including this day."),
)
