"""What the house holds: a projected baseline with its key, the owner's policy, and facts on runs."""

from typing import Literal

from digline.core.document.codec import run_to_bytes
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.document.run import Run
from digline.core.document.schema import SCHEMA_VERSION
from digline.core.gate.run_facts import OwnersPolicy
from digline.core.policy import DEFAULT_POLICY, Policy
from digline.store.base.files import read_record
from digline.store.base.layout import PlainArea, StoredSuite

PROJECTED = PlainArea("{tenant}/projected/{suite}.json", version=SCHEMA_VERSION, committed=True)
HOUSE_KEY = PlainArea("{tenant}/projected/{suite}.key", version=1, committed=True)
HOUSE_POLICY = PlainArea("{tenant}/projected/{suite}.policy", version=1, committed=True)
PULLED_FACTS = PlainArea("{tenant}/pulled/{suite}/{run}.json", version=1)


class Key(Record, frozen=True):
    """`commit` is the house's claim, which `verify` checks."""

    key_version: Literal[1]
    run_key: str
    config_hash: str
    commit: str | None


def write_projected(suite: StoredSuite, baseline: Run, commit: str | None) -> None:
    """A kill between the two files leaves a key of another run, which `verify` does not pass."""
    PROJECTED.write(suite, run_to_bytes(baseline))
    HOUSE_KEY.write(suite, to_json(Key(1, baseline.key, baseline.config_hash, commit)))


def read_key(suite: StoredSuite) -> Key | None:
    return read_record(HOUSE_KEY.file(suite), Key)


def held_policy(suite: StoredSuite) -> Policy:
    held = read_record(HOUSE_POLICY.file(suite), OwnersPolicy)
    return held.policy if held else DEFAULT_POLICY


def write_held_policy(suite: StoredSuite, policy: Policy) -> None:
    HOUSE_POLICY.write(suite, to_json(OwnersPolicy(1, policy)))
