"""What the software house commits: a projected baseline, and the key that ties it to a commit."""

from typing import Literal

import msgspec

from digline.core.document.codec import run_to_bytes, to_json
from digline.core.document.parts import Record
from digline.core.document.run import Run
from digline.core.document.schema import SCHEMA_VERSION
from digline.store.files import read_file, unreadable
from digline.store.layout import PlainArea, StoredSuite

PROJECTED = PlainArea("{tenant}/projected/{suite}.json", version=SCHEMA_VERSION, committed=True)
HOUSE_KEY = PlainArea("{tenant}/projected/{suite}.key", version=1, committed=True)


class Key(Record, frozen=True):
    """`commit` is the house's claim, which `verify` checks."""

    key_version: Literal[1]
    run_key: str
    config_hash: str
    commit: str | None


def read_key(suite: StoredSuite) -> Key | None:
    if (data := read_file(HOUSE_KEY.file(suite))) is None:
        return None
    try:
        # It is checked out by git and opened in editors, so it may gain a byte-order mark.
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=Key)
    except ValueError as error:
        raise unreadable(HOUSE_KEY.file(suite), str(error)) from None


def write_projected(suite: StoredSuite, baseline: Run, commit: str | None) -> None:
    """A kill between the two files leaves a key of another run, which `verify` does not pass."""
    PROJECTED.write(suite, run_to_bytes(baseline))
    HOUSE_KEY.write(suite, to_json(Key(1, baseline.key, baseline.config_hash, commit)))
