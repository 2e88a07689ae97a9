"""The dashboard, timed from a client on the same machine."""

import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median, quantiles

import httpx2

from benchmarks.project import Project
from benchmarks.serving import SUITE, Person, Server, serving
from benchmarks.speed.bench import Bench, Line, seconds, times

READERS, MINUTE = 50, 60


def lists(bench: Bench) -> Iterator[Line]:
    project = bench.long_history
    with (
        serving(bench.as_peer(project), "view", "--suite", "suite.py") as peer,
        closing(peer.person()) as one,
    ):
        theirs = [view(one, path) for path in ("/", "/case/case-000000")]
    ours, first, slowest, megabytes = list_pages(project)
    for page, their, our in zip(("Run list", "Case history"), theirs, ours, strict=True):
        yield (
            f"{page}, 200 runs of 3 MB",
            f"{seconds(their)}, {peer.cost.megabytes:,.0f} MB",
            f"{seconds(our)}, {megabytes:.0f} MB",
            times(their / our),
        )
    yield "The run list's first indexing", "", f"{seconds(first)}; `/healthz` within {seconds(slowest)}", ""


def report(bench: Bench) -> Iterator[Line]:
    project = bench.history(2, 1000)
    key, figures = project.keys[-1], []
    for program, command, role, path in (
        (bench.as_peer(project), ("view", "--suite", "suite.py"), None, f"/compare?run={key}"),
        (project, ("serve",), "reader", f"{SUITE}/runs/{key}"),
    ):
        with serving(program, *command) as server, closing(server.person(role)) as person:
            size = len(person.page(path).content)
            figures.append((repeat_view(person, path), size))
    theirs, ours = (f"{seconds(wall)}, {size / 1000:.0f} kB" for wall, size in figures)
    yield "Report page of 1,000 cases, seen again", theirs, ours, times(figures[0][0] / figures[1][0])


def readers(bench: Bench) -> Iterator[Line]:
    """Nobody pauses to read, and the index is cold when they begin."""
    project = bench.history(200, 1000)
    with serving(project, "serve") as server, ThreadPoolExecutor(READERS) as pool:
        people = [server.person("house" if n % 5 == 0 else "reader") for n in range(READERS)]
        paths = ["/", SUITE, f"{SUITE}?page=2", case_path(people[1], project)]
        paths += [f"{SUITE}/runs/{key}" for key in project.keys[-3:]]
        until, written = time.monotonic() + MINUTE, 0
        reading = [pool.submit(_read, person, paths, until, n) for n, person in enumerate(people)]
        while time.monotonic() < until:
            project.digline("run")
            written += 1
            time.sleep(5)
        answers = [answer for each in reading for answer in each.result()]
    project.remove()
    waits, errors = [wait for wait, _ in answers], sum(not ok for _, ok in answers)
    yield (
        f"{READERS} readers for a minute, while {written} runs are written",
        "",
        f"{len(answers):,} pages, {errors} errors, median {seconds(median(waits))}, "
        f"95th percentile {seconds(quantiles(waits, n=20)[-1])}, {server.cost.megabytes:.0f} MB",
        "",
    )


def list_pages(project: Project) -> tuple[list[float], float, float, float]:
    """The two pages once indexed; the first indexing, and the longest wait during it; the server's memory."""
    with serving(project, "serve") as server, closing(server.person("reader")) as person:
        first, slowest = _first_indexing(server, person)
        paths = (SUITE, case_path(person, project))
        _until_indexed(person, paths[1])
        warm = [repeat_view(person, path) for path in paths]
    return warm, first, slowest, server.cost.megabytes


def view(person: Person, path: str) -> float:
    began = time.perf_counter()
    person.page(path)
    return time.perf_counter() - began


def repeat_view(person: Person, path: str) -> float:
    return median(view(person, path) for _ in range(15))


def case_path(person: Person, project: Project) -> str:
    page = person.page(f"{SUITE}/runs/{project.keys[-1]}").text
    return re.search(rf'href="({SUITE}/cases/[^"#]+)', page)[1]


def _until_indexed(person: Person, path: str) -> float:
    began = time.perf_counter()
    while "<progress" in person.page(path).text:
        pass
    return time.perf_counter() - began


def _first_indexing(server: Server, person: Person) -> tuple[float, float]:
    with ThreadPoolExecutor(1) as pool, closing(server.person()) as other:
        indexing, waits = pool.submit(_until_indexed, person, SUITE), [view(other, "/healthz")]
        while not indexing.done():
            waits.append(view(other, "/healthz"))
            time.sleep(0.1)
        return indexing.result(), max(waits)


def _read(person: Person, paths: list[str], until: float, seed: int) -> list[tuple[float, bool]]:
    answers, chance = [], random.Random(seed)
    with closing(person):
        while (began := time.monotonic()) < until:
            try:
                ok = person.get(chance.choice(paths)).status_code == 200
            except httpx2.HTTPError:
                ok = False
            answers.append((time.monotonic() - began, ok))
    return answers
