"""People's decisions about runs. It holds counts and keys only, so it can be committed."""

import os
from dataclasses import dataclass
from typing import Literal

import msgspec

from digline.core.document.json_text import json_line, without_bom
from digline.core.events import Disposition
from digline.store.base.files import create_file, read_file, write_file, writing
from digline.store.base.layout import PlainArea, StoredSuite
from digline.store.base.locks import suite_lock

REGISTER = PlainArea("{tenant}/register/{suite}.jsonl", version=1, committed=True)


class DecidedRun(msgspec.Struct, frozen=True):
    key: str
    config_hash: str
    created_at: str
    digline_version: str
    environment: str
    rejudged: bool


class DecidedAgainst(msgspec.Struct, frozen=True):
    key: str
    config_hash: str
    promoted_at: str | None


class Decision(msgspec.Struct, frozen=True):
    register_version: Literal[1]
    digline_version: str
    recorded_at: str
    disposition: Disposition
    exit_code: int
    run: DecidedRun
    baseline: DecidedAgainst
    outcome: dict[str, int | bool]


@dataclass(frozen=True, slots=True)
class Register:
    decisions: list[Decision]
    damaged_lines: int


def append_decision(suite: StoredSuite, decision: Decision) -> None:
    path = REGISTER.file(suite)
    with suite_lock(suite):
        if not (attributes := path.parent / ".gitattributes").exists():
            write_file(attributes, b"*.jsonl merge=union\n")  # two branches each keep their lines
        # A line that was cut short stays as it is, and must not swallow this one.
        opening = b"" if (read_file(path) or b"\n").endswith(b"\n") else b"\n"
        with writing(path), create_file(path).open("ab") as file:
            file.write(opening + json_line(decision) + b"\n")
            file.flush()
            os.fsync(file.fileno())


def read_register(suite: StoredSuite) -> Register:
    data = without_bom(read_file(REGISTER.file(suite)) or b"")
    decisions, damaged = [], 0
    for line in filter(bytes.strip, data.splitlines()):
        try:
            decisions.append(msgspec.json.decode(line, type=Decision))
        except ValueError:
            damaged += 1
    return Register(sorted(decisions, key=lambda decision: decision.recorded_at), damaged)
