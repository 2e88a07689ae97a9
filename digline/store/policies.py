"""A suite's policy, and those that it had before. Who changed it is in the activity log."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.events import PolicySet
from digline.core.policy import DEFAULT_POLICY, Policy
from digline.store.activity_log import ActivityLog
from digline.store.files import read_record
from digline.store.layout import PlainArea, StoredSuite
from digline.store.locks import suite_lock

POLICIES = PlainArea("{tenant}/policy/{suite}.json", version=1, committed=True)


class _Period(Record, frozen=True):
    since: str
    policy: Policy


class PolicyHistory(Record, frozen=True):
    policy_version: Literal[1]
    periods: tuple[_Period, ...]  # oldest first

    @property
    def present(self) -> Policy:
        return self.periods[-1].policy if self.periods else DEFAULT_POLICY

    def at(self, moment: str) -> Policy:
        return next((each.policy for each in reversed(self.periods) if each.since <= moment), DEFAULT_POLICY)


def read_policies(suite: StoredSuite) -> PolicyHistory:
    """A damaged file is refused: the default may be laxer than what the owner chose."""
    return read_record(POLICIES.file(suite), PolicyHistory) or PolicyHistory(1, ())


def change_policy(suite: StoredSuite, change: Callable[[Policy], Policy], *, by: str, at: str) -> Policy:
    """`change` gets the present policy, under the suite's lock, and may refuse."""
    with suite_lock(suite), ExitStack() as log:
        history = read_policies(suite)
        before, after = history.present, change(history.present)
        for name in after.differences(before):
            old, new = (str(getattr(policy, name)) for policy in (before, after))
            event = PolicySet(suite=suite.name, setting=name, before=old, after=new)
            log.enter_context(ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at))
        if after != before:
            POLICIES.write(suite, to_json(PolicyHistory(1, (*history.periods, _Period(at, after)))))
    return after
