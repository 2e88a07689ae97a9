"""A suite's policy with its history, and its rules about requests. The log says who changed them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.events import PolicySet
from digline.core.identity import slug
from digline.core.policy import DEFAULT_POLICY, Policy, RequestPolicy, S
from digline.store.activity_log import ActivityLog
from digline.store.base.files import read_record
from digline.store.base.layout import PlainArea, StoredSuite
from digline.store.base.locks import suite_lock

POLICIES = PlainArea("{tenant}/policy/{suite}.json", version=2, committed=True)
REQUEST_POLICIES = PlainArea("{tenant}/request-policy/{suite}.json", version=2)


class _RequestRules(Record, frozen=True):
    request_policy_version: Literal[1, 2]
    policy: RequestPolicy


class _Period(Record, frozen=True):
    since: str
    policy: Policy


class PolicyHistory(Record, frozen=True):
    policy_version: Literal[1, 2]
    periods: tuple[_Period, ...]  # oldest first

    @property
    def present(self) -> Policy:
        return self.periods[-1].policy if self.periods else DEFAULT_POLICY

    def at(self, moment: str) -> Policy:
        """`moment` is a time, or a run's key."""
        begun = (each.policy for each in reversed(self.periods) if slug(each.since) <= slug(moment))
        return next(begun, DEFAULT_POLICY)


def read_policies(suite: StoredSuite) -> PolicyHistory:
    """A damaged file is refused: the default may be laxer than what the owner chose."""
    history = read_record(POLICIES.file(suite), PolicyHistory) or PolicyHistory(2, ())
    return _with_new_defaults(history) if history.policy_version == 1 else history


def read_request_policy(suite: StoredSuite) -> RequestPolicy:
    """A damaged file is refused: the default may show the house more than the owner chose."""
    found = REQUEST_POLICIES.read(suite, _RequestRules)
    if found is None:
        return RequestPolicy()
    # Version 1 also wrote its default, `tokens`. Only with `auto` did an owner have to choose.
    policy = found.policy
    is_unchosen = (
        found.request_policy_version == 1 and policy.house_sees == "tokens" and policy.requests != "auto"
    )
    return replace(policy, house_sees=RequestPolicy.house_sees) if is_unchosen else policy


def change_policy(suite: StoredSuite, change: Callable[[Policy], Policy], *, by: str, at: str) -> Policy:
    """`change` gets the present policy, under the suite's lock, and may refuse."""
    with suite_lock(suite):
        history = read_policies(suite)
        after = change(history.present)
        stored = PolicyHistory(2, (*history.periods, _Period(at, after)))
        _save(suite, history.present, after, POLICIES, stored, by=by, at=at)
    return after


def change_request_policy(
    suite: StoredSuite, change: Callable[[RequestPolicy], RequestPolicy], *, by: str, at: str
) -> RequestPolicy:
    with suite_lock(suite):
        after = change(before := read_request_policy(suite))
        _save(suite, before, after, REQUEST_POLICIES, _RequestRules(2, after), by=by, at=at)
    return after


def _save(
    suite: StoredSuite, before: S, after: S, area: PlainArea, stored: Record, *, by: str, at: str
) -> None:
    with ExitStack() as log:
        for name in after.differences(before):
            old, new = (str(getattr(policy, name)) for policy in (before, after))
            event = PolicySet(suite=suite.name, setting=name, before=old, after=new)
            log.enter_context(ActivityLog(suite.root, suite.tenant).recording(event, by=by, at=at))
        if after != before:
            area.write(suite, to_json(stored))


def _with_new_defaults(history: PolicyHistory) -> PolicyHistory:
    """Version 1 also wrote the settings that nobody had chosen. One that never left its default was not."""
    unchosen = {
        name: getattr(DEFAULT_POLICY, name)
        for name, default in (("gate", "rules"), ("false_alarms", 0.05))
        if all(getattr(each.policy, name) == default for each in history.periods)
    }
    return PolicyHistory(
        2, tuple(_Period(each.since, replace(each.policy, **unchosen)) for each in history.periods)
    )
