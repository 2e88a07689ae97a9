"""Forms that wait, in memory only: for a new sign-in, or for a browser to come back to their result."""

import secrets
import threading

from cachetools import TTLCache
from starlette.datastructures import FormData

from digline.server.forms import LARGEST_FORM

_KEPT_SECONDS = 30 * 60
_SMALLEST = 1024  # what an empty form counts for, so that their number has a limit too
_SENT = "sent"  # in place of a path

_Fields = list[tuple[str, str]]


def _size(fields: _Fields) -> int:
    return _SMALLEST + sum(64 + len(name) + len(value) for name, value in fields)


_forms: TTLCache[tuple[str, str], _Fields] = TTLCache(64 * LARGEST_FORM, _KEPT_SECONDS, getsizeof=_size)
_lock = threading.Lock()


def keep_form(path: str, form: FormData) -> str:
    """Returns the secret by which the page at that path gets it back. A file or a password is not kept."""
    fields = [
        (name, value) for name, value in form.multi_items() if isinstance(value, str) and name != "password"
    ]
    secret = secrets.token_urlsafe(16)
    with _lock:
        _forms[path, secret] = fields
    return secret


def kept_form(path: str, secret: str) -> FormData:
    with _lock:
        return FormData([*_forms.get((path, secret), [])])


def note_sent(path: str, secret: str) -> None:
    with _lock:
        if _forms.pop((path, secret), None) is not None:
            _forms[_SENT, secret] = []


def was_sent(secret: str) -> bool:
    with _lock:
        return (_SENT, secret) in _forms
