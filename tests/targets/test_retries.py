import gzip
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import NotContains, ToolsCalled
from digline.run import Case
from digline.targets import HttpTarget
from digline.targets.retries import retry_after
from tests.support.builders import run_suite, suite_of
from tests.support.model_server import Raw

OK = Raw(body={"text": "yes"})


def asked(server, *script, checks=(), **settings):
    server.script = list(script)
    target = HttpTarget(server.url, body={}, output_path="text", **settings)
    try:
        suite = suite_of([*checks, NotContains("None")], [Case("a")], record_responses=True)
        return run_suite(suite, target).results[0]
    finally:
        target.close()


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        ({"Retry-After": "3"}, 3, 3),
        ({"Retry-After": "Sun, 09 Sep 2001 01:47:00 GMT"}, 20, 20),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}, 0, 0),
        ({"Retry-After": "9", "retry-after-ms": "1500"}, 1.5, 1.5),
        *[({"Retry-After": nonsense}, 0.5, 0.75) for nonsense in ("soon", "-5", "nan", "inf")],
    ],
)
def test_the_wait_is_the_one_asked_for_and_is_not_latency(server, waits, status, headers, least, most):
    result = asked(server, Raw(status, headers=headers), OK)
    (wait,) = waits
    assert result.passes and least <= wait <= most and result.responses[0].latency_ms < 300_000


@given(
    st.text() | st.from_regex(r"\d{1,3} (Jan|Feb|Foo) \d{1,30} \d{1,3}:\d{1,3} [+-]\d{1,6}", fullmatch=True)
)
def test_any_header_gives_a_real_wait_or_none(header):
    assert 0 <= (retry_after({"Retry-After": header}) or 0) < math.inf


def test_waits_grow_and_end(server, waits):
    assert "attempt 4" in asked(server, Raw(503), retries=3).verdicts[0].reason
    assert len(server.seen) == 4 and waits == sorted(waits) and len(waits) == 3


@pytest.mark.parametrize("reply", [Raw(500), Raw(0), Raw(stall=True)])
def test_what_the_application_may_have_acted_on_is_not_sent_again(server, waits, reply):
    assert asked(server, reply, OK, timeout=0.2 if reply.stall else 30).errored and waits == []


def test_a_reply_has_32_megabytes_once_unpacked(server):
    packed = Raw(body=gzip.compress(b" " * (32 * 2**20 + 1), 1), headers={"Content-Encoding": "gzip"})
    assert "over the limit of 32 MB" in asked(server, packed).verdicts[0].reason


@pytest.mark.parametrize("text", [{"text": None}, {}, {"text": ""}])
def test_a_service_may_call_tools_and_say_nothing(server, text):
    reply = Raw(body={"calls": [{"tool": "find"}], **text})
    assert asked(server, reply, checks=[ToolsCalled(["find"])], tool_calls_path="calls").passes
