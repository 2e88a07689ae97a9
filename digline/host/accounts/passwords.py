"""Passwords, kept as Argon2 hashes."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from digline.core.phrases import say
from digline.core.refusals import Refusal

SHORTEST_PASSWORD = 8

_HASHER = PasswordHasher()
# Each hash takes 64 MB, so a crowd at the sign-in page waits its turn.
_AT_A_TIME = threading.Semaphore(2)


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(
            say("The password is too short."), say("Use {n} characters or more.", n=SHORTEST_PASSWORD)
        )
    with _AT_A_TIME:
        return _HASHER.hash(_normalized(password))


def verify_password(password: str, password_hash: str | None) -> bool:
    """Check a password against its hash. Without a hash it says no, and takes as long to say it."""
    try:
        with _AT_A_TIME:
            return (
                _HASHER.verify(password_hash or _dummy_hash(), _normalized(password))
                and password_hash is not None
            )
    except (VerificationError, InvalidHashError):
        return False


def _normalized(password: str) -> bytes:
    """Encode a password in NFKC, since keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="backslashreplace")


@cache
def _dummy_hash() -> str:
    return _HASHER.hash("")
