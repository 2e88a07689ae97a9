"""Fifty readers of one thing must not each make it, and none should wait for what another is reading."""

import threading
from collections.abc import Hashable
from weakref import WeakValueDictionary


class Turns:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._looking = threading.Lock()

    def at(self, name: Hashable) -> threading.Lock:
        with self._looking:
            return self._locks.setdefault(name, threading.Lock())
