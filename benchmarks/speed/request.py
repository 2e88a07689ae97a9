"""What a request costs beyond its run."""

import json
import os
import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from unittest.mock import patch

from benchmarks.requesting import Installation, stopping, wait_until
from benchmarks.speed.bench import Bench, Line, seconds
from digline.cases.stored_form import case_to_json
from digline.clock import parse_moment
from digline.core.cases import Case
from digline.store.requests.worker_state import is_worker_alive

_CASES, _TIMES = 1000, 5


def request(bench: Bench) -> Iterator[Line]:
    """Each is of new files, so that none takes an earlier result. The worker has no set-up to run."""
    site = Installation(bench.work / "request")
    site.commit(
        {
            "suite.py": bench.suite.read_text("utf-8").replace('setting("RECORD")', "1"),
            ".gitignore": "__pycache__",
        }
    )
    cases = [case_to_json(case) for case in _cases(bench)]
    site.cases.write_text(json.dumps(cases))
    site.configure(file="suite.py", start=None, ready=None)
    site.approve_the_branch()
    by_hand = ("run", "--suite", "suite.py", "--cases", site.cases, "--store", bench.work / "by-hand")
    runs = [_timed(lambda: site.call(*by_hand, cwd=site.repository)) for _ in range(_TIMES)]
    with stopping(site.start_server()), stopping(site.start_worker()):
        wait_until(lambda: is_worker_alive(site.stored.root), "the worker did not start")
        commits = (site.pull_request({"number": str(n)}) for n in range(_TIMES + 1))
        asked = [_timed(partial(_verdict, site, commit)) for commit in commits][
            1:
        ]  # the server is up by then
    waits = [
        (parse_moment(each.started_at) - parse_moment(each.asked_at)).total_seconds()
        for each in site.requests()[:_TIMES]
    ]
    more = median(asked) - median(runs)
    yield f"`run`, {_CASES:,} cases", seconds(median(runs)), seconds(max(runs))
    yield (
        "`request` for the same, from the command's start to its verdict",
        seconds(median(asked)),
        seconds(max(asked)),
    )
    yield "The difference", seconds(more), ""
    yield "From the request to its start, by an idle worker", seconds(median(waits)), seconds(max(waits))


def _cases(bench: Bench) -> Sequence[Case]:
    with patch.dict(os.environ, BENCH_CASES=str(_CASES)):
        return runpy.run_path(str(bench.suite))["suite"].cases


def _verdict(site: Installation, commit: str) -> None:
    assert site.start_request(commit).wait() == 0


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
