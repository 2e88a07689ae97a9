"""The demo's folder: its accounts and its cases."""

import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.refusals import Conflict
from digline.core.roles import Role
from digline.host.accounts.people import People
from digline.host.activity import Actor
from digline.host.cases.case_imports import file_to_import, import_cases
from digline.store.base.files import writing
from digline.store.base.layout import StoredSuite

TENANT = "banca-girasole"
_LOCALES: dict[Role, str | None] = {"reader": "it", "editor": None, "owner": None, "house": None}


@dataclass(frozen=True, slots=True)
class DemoAccount:
    name: Role
    password: str


def require_empty(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Conflict(
                say("The demo needs an empty folder, and {path} is not.", path=str(folder)),
                say("Name another, or serve this one with: digline serve --store {path}", path=str(folder)),
            )


def add_people(folder: Path) -> list[DemoAccount]:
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
