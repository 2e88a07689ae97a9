from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from msgspec import structs

from digline.clock import timestamp
from digline.core.events import RequestDecided
from digline.core.refusals import Conflict
from digline.host.activity import Actor
from digline.host.requests.asking import (
    OverTheLimit,
    ask_as_house,
    ask_as_owner,
    decide_request,
    run_now,
    used_today,
)
from digline.host.requests.board import read_board
from digline.host.requests.rules import set_request_policy
from digline.store.activity_log import ActivityLog
from digline.store.requests.queue import changing_queue


@pytest.fixture
def ask(stored):
    return lambda digit: ask_as_house(stored, Actor(stored.root, "token:1"), f"{digit:040x}", "", again=False)


def test_the_daily_limit_counts_what_started_in_the_last_day_and_what_may_yet(stored, ask):
    owner = Actor(stored.root, "anna")
    set_request_policy(stored, lambda rules: replace(rules, daily_limit=2), owner)
    declined, run = ask(1), ask(2)
    ask_as_owner(stored, owner, "f" * 40)
    with pytest.raises(OverTheLimit):
        ask(3)
    decide_request(stored, owner, declined.id, "declined")
    ask(3)
    for hours, left in ((23, 0), (25, 1)):
        with changing_queue(stored) as queue:
            started = timestamp(datetime.now(UTC) - timedelta(hours=hours))
            queue.put(structs.replace(run, state="failed", started_at=started))
            assert 2 - used_today(queue) == left


def test_many_who_ask_at_once_get_one_request(ask):
    with ThreadPoolExecutor(8) as pool:
        assert len({each.id for each in pool.map(ask, [1] * 8)}) == 1


def test_the_queue_has_an_end(stored, ask, monkeypatch):
    monkeypatch.setattr("digline.host.requests.asking.MOST_OPEN", 1)
    ask(1)
    with pytest.raises(OverTheLimit, match="1 open"):
        run_now(stored, Actor(stored.root, "anna"))


def test_whoever_decides_second_is_told_of_the_first(stored, ask):
    anna, zeno = Actor(stored.root, "anna"), Actor(stored.root, "zeno")
    for _ in range(2):
        decide_request(stored, anna, request_id := ask(1).id, "declined")
    with pytest.raises(Conflict, match="anna has declined"):
        decide_request(stored, zeno, request_id, "allowed")
    assert len(ActivityLog(stored.root, "acme").entries([RequestDecided])) == 1


def test_a_request_that_auto_let_in_waits_again_under_ask(stored, ask):
    request, states = ask(1), []
    for permission in ("auto", "ask", "off"):
        set_request_policy(stored, partial(replace, requests=permission), Actor(stored.root, "anna"))
        states.append(read_board(stored).state_of(request))
    assert states == ["queued", "waiting", "waiting"]
