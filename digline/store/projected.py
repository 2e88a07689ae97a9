"""What the software house commits: a projected baseline, and the key that ties it to a commit."""

from pathlib import Path
from typing import Literal

import msgspec

from digline.core.document.codec import run_to_bytes, to_json
from digline.core.document.parts import Record
from digline.core.document.run import Run
from digline.store.files import read_file, unreadable, write_file
from digline.store.layout import StoredSuite


class Key(Record, frozen=True):
    """`commit` is the house's claim, which `verify` checks."""

    key_version: Literal[1]
    run_key: str
    config_hash: str
    commit: str | None


def projected_file(suite: StoredSuite) -> Path:
    return suite.file("projected", ".json")


def key_file(suite: StoredSuite) -> Path:
    return suite.file("projected", ".key")


def read_key(suite: StoredSuite) -> Key | None:
    if (data := read_file(key_file(suite))) is None:
        return None
    try:
        # It is checked out by git and opened in editors, so it may gain a byte-order mark.
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=Key)
    except ValueError as error:
        raise unreadable(key_file(suite), str(error)) from None


def write_projected(suite: StoredSuite, baseline: Run, commit: str | None) -> None:
    """A kill between the two files leaves a key of another run, which `verify` does not pass."""
    write_file(projected_file(suite), run_to_bytes(baseline))
    write_file(key_file(suite), to_json(Key(1, baseline.key, baseline.config_hash, commit)))
