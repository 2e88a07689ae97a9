"""What the table keeps of an erased case: enough to know it again, and not its id."""

import hmac
import secrets
import sqlite3
from collections.abc import Mapping

from digline.core.outputs import nfc
from digline.core.perimeter.erased_cases import erased_token
from digline.core.validation import storable


class ErasedCases:
    """Knows an erased case by a keyed digest of its id, which is all that is left of it."""

    def __init__(self, key: bytes = b"", tokens: Mapping[str, str] | None = None) -> None:
        self._key = key
        self._tokens = tokens or {}
        self.tokens = frozenset(self._tokens.values())

    @property
    def blocked(self) -> frozenset[str]:
        """It changes with each erasure, and when a block is lifted."""
        return frozenset(self._tokens)

    def digests(self, case_id: str) -> list[str]:
        """As it was spelt, and as another program might spell its accents."""
        spellings = (storable(case_id), nfc(storable(case_id)))
        return [hmac.new(self._key, spelling.encode(), "sha256").hexdigest() for spelling in spellings]

    def token_of(self, case_id: str) -> str | None:
        """For the id that it had, or for its marker."""
        if not self._tokens:
            return None
        if (token := erased_token(case_id)) in self.tokens:
            return token
        return next(filter(None, map(self._tokens.get, self.digests(case_id))), None)


def erased_in(db: sqlite3.Connection) -> ErasedCases:
    tokens = dict(db.execute("SELECT digest, token FROM erased"))
    return ErasedCases(next((row[0] for row in db.execute("SELECT key FROM erasure_key")), b""), tokens)


def forget_cases(db: sqlite3.Connection, tokens: Mapping[str, str]) -> None:
    """`tokens` is by case id."""
    first_key = "INSERT INTO erasure_key SELECT ? WHERE NOT EXISTS (SELECT * FROM erasure_key)"
    db.execute(first_key, (secrets.token_bytes(32),))
    erased = erased_in(db)
    for case_id, token in tokens.items():
        exact, normalised = erased.digests(case_id)
        db.execute("REPLACE INTO erased VALUES (?, ?)", (exact, token))
        db.execute("INSERT OR IGNORE INTO erased VALUES (?, ?)", (normalised, token))
        db.execute("DELETE FROM names WHERE kind = 'case' AND text = ?", (case_id,))
