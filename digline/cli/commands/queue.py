"""The queue of requests, at the owner's terminal."""

from contextlib import suppress

import click
import msgspec

from digline.cli import options
from digline.cli.terminal import Terminal
from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.requests import Decision, RequestState
from digline.host.activity import at_terminal
from digline.host.requests.asking import ask_as_owner, decide_request
from digline.host.requests.board import RequestRow, list_requests, read_board, read_request
from digline.host.suites.checkout import SuiteOptions, after_pending_erasure
from digline.host.workspace import named_place, open_workspace
from digline.report.wording import request_wording
from digline.store.areas import suites_in
from digline.store.base.layout import StoredSuite, tenants_in
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, read_log
from digline.store.requests.queue import no_such_request

_ENDED_LISTED = 100
_request_id = click.argument("request_id", metavar="ID")


@click.group()
def queue() -> None:
    """See and decide the requests to run a commit."""


@queue.command("list")
@options.on_suite
@options.locale_option()
@options.as_json
def list_command(suite_options: SuiteOptions, terminal: Terminal, as_json: bool) -> None:
    """List the open requests and each suite's last 100 others, newest first."""
    lists = {
        each: list_requests(each, 0, _ENDED_LISTED, None, whole=True, today=True)
        for each in _suites(suite_options)
    }
    rows = [(stored, row) for stored, found in lists.items() for row in (*found.open, *found.ended)]
    rows.sort(key=lambda each: each[1].status.asked_at, reverse=True)
    if as_json:
        terminal.json([_as_json(*each) for each in rows])
        return
    for stored, row in rows:
        terminal.line(_line(stored, row, terminal))
    if not rows:
        terminal.line(say("There is no request yet."), stderr=True)
    terminal.warn(
        [request_wording.NO_WORKER] if any(f.open and not f.worker_alive for f in lists.values()) else []
    )


@queue.command()
@options.on_suite
@options.locale_option()
@click.option("--commit", metavar="SHA", required=True, help="The commit's full id.")
@options.label
def add(suite_options: SuiteOptions, terminal: Terminal, commit: str, label: str) -> None:
    """Request a run of a commit, which needs no permission, and print the request's id."""
    stored = named_place(suite_options)
    terminal.line(ask_as_owner(stored, at_terminal(stored.root), commit, label).id)
    terminal.warn([] if read_board(stored).worker_alive else [request_wording.NO_WORKER])


_later = click.option("--later", is_flag=True, help="Allow the later commits of its change too.")


def _deciding(name: str, decision: Decision, about: str) -> None:
    @queue.command(name, help=about)
    @_request_id
    @options.on_suite
    @options.locale_option()
    @options.stacked(*([_later] if decision == "allowed" else ()))
    def decide(request_id: str, suite_options: SuiteOptions, terminal: Terminal, later: bool = False) -> None:
        stored = _holder_of(request_id, suite_options)
        request = decide_request(stored, at_terminal(stored.root), request_id, decision, later=later)
        terminal.line(_line(stored, RequestRow(read_board(stored).status(request), request), terminal))


_deciding("allow", "allowed", "Let a request that is waiting be run.")
_deciding("decline", "declined", "Refuse a request that has not started.")
_deciding("cancel", "cancelled", "Stop a request, also one that is running.")


@queue.command()
@_request_id
@options.on_suite
@options.locale_option()
def log(request_id: str, suite_options: SuiteOptions, terminal: Terminal) -> None:
    """Print what a request's commands printed. It may quote the cases."""
    stored = _holder_of(request_id, suite_options)
    texts = [text for area in (SETUP_LOGS, RUN_LOGS) if (text := read_log(area, stored, request_id))]
    for line in "\n".join(texts).splitlines():
        terminal.line(line.expandtabs())
    if not texts:
        terminal.line(say("This request has no log."), stderr=True)


def _suites(named: SuiteOptions) -> list[StoredSuite]:
    """Unless one is named, all that fit."""
    if named.suite or named.name:
        return [open_workspace(named).stored]
    tenants = [named.tenant] if named.tenant else tenants_in(named.store)
    return [after_pending_erasure(stored) for tenant in tenants for stored in suites_in(named.store, tenant)]


def _holder_of(request_id: str, named: SuiteOptions) -> StoredSuite:
    for stored in _suites(named):
        with suppress(NotFound):
            read_request(stored, request_id)
            return stored
    raise no_such_request(request_id)


def _as_json(stored: StoredSuite, row: RequestRow) -> dict[str, object]:
    assert row.request is not None
    own = {
        name: getattr(row.request, name)
        for name in ("label", "origin", "by", "decided_by", "started_at", "finished_at", "facts")
    }
    run = row.request.run if row.status.run else None
    return {
        "tenant": stored.tenant,
        "suite": stored.name,
        **msgspec.to_builtins(row.status),
        **msgspec.to_builtins(own),
        "run": run,
    }


def _line(stored: StoredSuite, row: RequestRow, terminal: Terminal) -> str:
    status, request = row.status, row.request
    assert request is not None
    verdict = (
        say("Accepted") if status.accepted else request_wording.title(status.result) if status.result else ""
    )
    columns = (
        status.id,
        f"{stored.tenant}/{stored.name}",
        status.commit[:12],
        status.state,
        *((status.cause, status.detail) if status.state is RequestState.FAILED else ()),
        terminal.words.spell(say("No longer counts") if status.lapsed else verdict),
        request.label,
        f"{request.facts.subject} ({request.facts.author})" if request.facts else "",
    )
    return "  ".join(filter(None, columns))
