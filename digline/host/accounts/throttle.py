"""Slowing down whoever guesses passwords."""

import threading
import time
from math import ceil

from cachetools import TTLCache

from digline.core.phrases import say, say_n
from digline.core.refusals import Forbidden

WINDOW_SECONDS = 15 * 60
# The first limit is the lowest, so that one stranger cannot lock a person out from everywhere.
_MOST_FOR_NAME_AT_ADDRESS, _MOST_FOR_NAME, _MOST_AT_ADDRESS = 5, 20, 100

_Key = tuple[tuple[str, str | None] | None, str | None]


class Throttled(Forbidden):
    """Too many attempts failed lately."""


class Throttle:
    """A limit on failed sign-ins. It is in memory only: what is typed as a name is sometimes a password.

    A name's failures count against its `password_hash`. So a new password ends a lockout, even if
    another process sets it.
    """

    def __init__(self) -> None:
        self._attempts: TTLCache[_Key, list[float]] = TTLCache(100_000, WINDOW_SECONDS)
        self._lock = threading.Lock()

    def admit(self, name: str, address: str, password_hash: str | None = None) -> None:
        """Refuse an attempt, or count it as failed until `forgive`, so that attempts made at once count."""
        now = time.time()
        with self._lock:
            recent = {
                (key, most): [at for at in self._attempts.get(key, ()) if at > now - WINDOW_SECONDS]
                for key, most in _limits(name, address, password_hash).items()
            }
            if since := [attempts[-most] for (_, most), attempts in recent.items() if len(attempts) >= most]:
                minutes = ceil((max(since) + WINDOW_SECONDS - now) / 60)
                raise Throttled(
                    say("There were too many failed attempts."),
                    say_n(
                        "Try again in {n} minute, or ask an owner of the data for a new password.",
                        "Try again in {n} minutes, or ask an owner of the data for a new password.",
                        minutes,
                    ),
                )
            for (key, _), attempts in recent.items():
                self._attempts[key] = [*attempts, now]

    def forgive(self, name: str, address: str, password_hash: str | None = None) -> None:
        own, *shared = _limits(name, address, password_hash)
        with self._lock:
            self._attempts.pop(own, None)
            for key in shared:
                self._attempts[key] = self._attempts.get(key, [])[:-1]


def _limits(name: str, address: str, password_hash: str | None) -> dict[_Key, int]:
    guessed = (name[:200].casefold(), password_hash)
    return {
        (guessed, address): _MOST_FOR_NAME_AT_ADDRESS,
        (guessed, None): _MOST_FOR_NAME,
        (None, address): _MOST_AT_ADDRESS,
    }
