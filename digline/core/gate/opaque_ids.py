"""The ids that stand for runs' keys where the house sees only counts."""

import hashlib
import re

OPAQUE_ID_PATTERN = "r[0-9a-f]{15}"


def opaque_id(key: str) -> str:
    """A run's id, made from the key's time alone, since the suite chooses the digest at its end."""
    return "r" + hashlib.sha256(key.rpartition("-")[0].encode(errors="replace")).hexdigest()[:15]


def is_opaque_id(text: str) -> bool:
    return re.fullmatch(OPAQUE_ID_PATTERN, text) is not None
