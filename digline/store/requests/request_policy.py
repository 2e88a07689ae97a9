"""The owner's rules about requests. Who changed them is in the activity log."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.events import PolicySet
from digline.core.requests import RequestPolicy
from digline.store.activity_log import ActivityLog
from digline.store.layout import PlainArea, StoredSuite
from digline.store.locks import suite_lock

# Unlike the gate's policy it is never committed: no checkout may bring a laxer one.
REQUEST_POLICIES = PlainArea("{tenant}/request-policy/{suite}.json", version=1)


class _Stored(Record, frozen=True):
    request_policy_version: Literal[1]
    policy: RequestPolicy


def read_request_policy(suite: StoredSuite) -> RequestPolicy:
    """A damaged file is refused: the default may show the house more than the owner chose."""
    found = REQUEST_POLICIES.read(suite, _Stored)
    return found.policy if found else RequestPolicy()


def change_request_policy(
    suite: StoredSuite, change: Callable[[RequestPolicy], RequestPolicy], *, by: str, at: str
) -> RequestPolicy:
    """`change` gets the present policy, under the suite's lock, and may refuse."""
    with suite_lock(suite), ExitStack() as log:
        after = change(before := read_request_policy(suite))
        for name, old in asdict(before).items():
            if (new := getattr(after, name)) != old:
                event = PolicySet(suite=suite.name, setting=name, before=str(old), after=str(new))
                log.enter_context(ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at))
        if after != before:
            REQUEST_POLICIES.write(suite, to_json(_Stored(1, after)))
    return after
