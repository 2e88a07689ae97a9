"""The whole loop, with made-up data."""

import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from digline.cli import options
from digline.cli.commands.serve import PORT, announce
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.host.accounts.api_tokens import issue_token
from digline.host.accounts.people import accounts_of
from digline.host.activity import Actor
from digline.host.demo.store import TENANT, add_people, require_empty
from digline.host.demo.story import play
from digline.host.demo.worker import CARDS, DemoWorker
from digline.server.listener import DEFAULT_PORT, LOOPBACK, Listener
from digline.server.settings import Settings

_ROLES = {
    "reader": say("reads the results by name, in Italian"),
    "editor": say("also keeps the cases, and reviews answers"),
    "owner": say("also approves a new baseline"),
    "house": say("the software house: counts and tokens only"),
}
_TO_TRY = (
    say("Open the report of card-support, then James Okafor, and read the thread about him."),
    say("Sign in as house, and see the same pages with tokens in place of names."),
)
_TO_TRY_WITH_A_WORKER = (
    say("Open Requests in card-support. #1 is harmless, and is green although the answers vary."),
    say("#2 is red for one case. Its report says what went wrong, and James Okafor has a thread."),
    say("Allow #3, and watch the worker run it."),
    say("Open assistenza-clienti. The model has changed and the code has not, so its pull request passes."),
    say("Sign in as house, and see the same verdicts and findings with no name."),
)


@click.command()
@click.option("--port", type=PORT, help=f"Default: {DEFAULT_PORT}, or any free port if that is taken.")
@click.option(
    "--store", type=options.FOLDER, help="Keep the demo in this new folder. Default: a temporary one."
)
@options.locale_option()
def demo(port: int | None, store: Path | None, terminal: Terminal) -> None:
    """Serve a made-up bank's dashboard, with two suites, pull requests and a worker."""
    with ExitStack() as stack:
        listener = stack.enter_context(Listener.anywhere() if port is None else Listener(LOOPBACK, port))
        folder = (
            store.resolve() if store else Path(stack.enter_context(TemporaryDirectory(prefix="digline-")))
        )
        terminal.line(
            say("Setting up a made-up bank, and running its pull requests. That takes under a minute.")
        )
        require_empty(folder)
        people, worker = add_people(folder), DemoWorker(folder, terminal.report_error)
        terminal.warn(worker.lacking)
        worse_commit = play(worker)
        stack.enter_context(worker.working())

        terminal.heading(say("Sign in with one of these names and passwords:"))
        for person in people:
            terminal.line(
                f"{person.name:8}{person.password}  {terminal.words(_ROLES[person.name])}", indent=2
            )
        terminal.heading(say("Begin as owner, from the overview:"))
        for number, step in enumerate(_TO_TRY_WITH_A_WORKER if worker.can_run else _TO_TRY, start=1):
            terminal.line(f"{number}. {terminal.words(step)}", indent=2)
        terminal.line(say("As editor, try Cases and Reviews. As reader, open assistenza-clienti."), indent=2)
        if worse_commit:
            _, token = issue_token(
                Actor(folder, "owner"), TENANT, "house", label="demo", days=1, may_request=True
            )
            terminal.heading(say("See #2 as the house's pipeline does, in another terminal:"))
            terminal.line(
                f"DIGLINE_TOKEN={token} {shlex.quote(sys.argv[0])} request --from {listener.url} "
                f"--tenant {TENANT} --name {CARDS} --commit {worse_commit} --wait 60",
                indent=2,
            )
            terminal.line(say("Its repositories are in {path}.", path=str(folder / "house")), indent=2)
        terminal.line()
        if store is None:
            terminal.line(say("The demo is in {path}, and is removed when you stop it.", path=str(folder)))
        announce(terminal, f"{listener.url}/")
        listener.serve(Settings(folder, accounts_of(folder)), quiet=True)
