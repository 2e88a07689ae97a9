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
from digline.core.cases import Case
from digline.store.requests.worker_state import is_worker_alive

_CASES, _TIMES = 1000, 5


def request(bench: Bench) -> Iterator[Line]:
    for samples, words in ((1, "one answer a case, the default"), (3, "three samples")):
        runs, asked = _measure(bench, samples)
        yield f"`run`, {_CASES:,} cases, {words}", seconds(median(runs)), seconds(max(runs))
        yield (
            "`request` for the same, from its start to its verdict",
            seconds(median(asked)),
            seconds(max(asked)),
        )
        yield "The difference", seconds(median(asked) - median(runs)), ""


def _measure(bench: Bench, samples: int) -> tuple[list[float], list[float]]:
    """In turns. Both have a baseline. Each request is of new files, and uses the branch's kept set-up."""
    site = Installation(bench.work / f"request-{samples}")
    suite = bench.suite.read_text("utf-8").replace('setting("SAMPLES", 3)', str(samples))
    site.commit({"suite.py": suite, "lock": "", ".gitignore": "__pycache__"})
    site.cases.write_text(json.dumps([case_to_json(case) for case in _cases(bench)]))
    site.configure(file="suite.py", start=None, ready=None, setup="touch built", setup_key=["lock"])
    site.approve_the_branch()

    def by_hand(*arguments: object) -> None:
        store = bench.work / f"by-hand-{samples}"
        site.call(*arguments, "--suite", "suite.py", "--store", store, cwd=site.repository)

    run = partial(by_hand, "run", "--cases", site.cases)
    run()
    by_hand("promote", "--run", "latest", "--replacing", "none")
    with stopping(site.start_server()), stopping(site.start_worker()):
        wait_until(lambda: is_worker_alive(site.stored.root), "the worker did not start")
        commits = (site.pull_request({"number": str(n)}) for n in range(_TIMES + 1))
        rounds = [(_timed(partial(_verdict, site, commit)), _timed(run)) for commit in commits]
    return [run for _, run in rounds[1:]], [asked for asked, _ in rounds[1:]]  # the first makes the record


def _cases(bench: Bench) -> Sequence[Case]:
    with patch.dict(os.environ, BENCH_CASES=str(_CASES)):
        return runpy.run_path(str(bench.suite))["suite"].cases


def _verdict(site: Installation, commit: str) -> None:
    assert site.start_request(commit).wait() == 0


def _timed(work: Callable[[], object]) -> float:
    time.sleep(1)  # the worker looks at the branch after each request
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
