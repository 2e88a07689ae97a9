"""Fills a new store with the demo's accounts and its Italian suite, by really running each release."""

import secrets
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.resources import as_file, files
from pathlib import Path

from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.roles import Role
from digline.host.accounts.people import People
from digline.host.activity import Actor
from digline.host.baselines.approval import promote
from digline.host.cases.case_imports import file_to_import, import_cases
from digline.host.runs.runner import run_suite
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions, open_checkout
from digline.store.base.files import writing
from digline.store.base.layout import StoredSuite
from digline.store.baselines.baseline import NO_BASELINE

TENANT = "banca-girasole"
_LOCALES: dict[Role, str | None] = {"reader": "it", "editor": None, "owner": None, "house": None}


@dataclass(frozen=True, slots=True)
class DemoAccount:
    name: Role
    password: str


def stage_demo(folder: Path) -> list[DemoAccount]:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Conflict(
                say("The demo needs an empty folder, and {path} is not.", path=str(folder)),
                say("Name another, or serve this one with: digline serve --store {path}", path=str(folder)),
            )
    with as_file(files("digline.host.demo") / "releases") as bundled:
        releases = sorted(bundled.iterdir())
        for number, release in enumerate(releases):
            # Each release holds only the files that it changes, and is dated a day after the last.
            copy_files(release, folder)
            moment = datetime.now(UTC) - timedelta(days=len(releases) - number - 1)
            options = SuiteOptions(root=folder, store=folder, suite=str(folder / "suite.py"))
            if number == 0:
                reason = "Le domande più frequenti al servizio clienti."
                store_cases(
                    open_checkout(options).stored, folder / "cases.json", reason, moment - timedelta(hours=1)
                )
            checkout = open_checkout(options, cases=CaseChoice(stored=True))
            run = run_suite(checkout, created_at=timestamp(moment))
            if number == 0:
                promote(
                    checkout.stored,
                    run.key,
                    replacing=NO_BASELINE,
                    rules=run.config_hash,
                    by="owner",
                    reason="Prima versione collaudata, pronta per i clienti.",
                    promoted_at=timestamp(moment + timedelta(hours=2)),
                )
    accounts = [DemoAccount(role, secrets.token_hex(6)) for role in _LOCALES]
    people = People(Actor(folder, "demo"))
    for account in accounts:
        people.add(account.name, account.password, TENANT, account.name, _LOCALES[account.name])
    return accounts


def store_cases(stored: StoredSuite, path: Path, reason: str, moment: datetime) -> None:
    file = file_to_import(stored, path, None)
    import_cases(stored, file, replacing=False, by="editor", reason=reason, at=timestamp(moment))


def copy_files(bundled: Path, folder: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(bundled, folder, ignore=ignore, dirs_exist_ok=True, copy_function=shutil.copyfile)
