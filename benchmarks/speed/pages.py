"""The dashboard, timed from a client on the same machine."""

import html
import random
import re
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import mean, median, quantiles

import httpx2

from benchmarks.project import Project
from benchmarks.serving import SUITE, Person, serving
from benchmarks.speed.bench import Bench, Line, seconds, times

READERS, MINUTE = 50, 60
_numbers = count()


def case_page(bench: Bench) -> Iterator[Line]:
    """Each view is of another case."""
    waits = {}
    for cases in (400, 20_000):
        for program in bench.both:
            project = bench.history(2, cases, program)
            with serving(project, "serve") as server, closing(server.person("reader")) as person:
                first, *others = case_paths(person, project)
                _until_indexed(person, first)
                waits[cases, program] = median(view(person, path) for path in others[:7])
            project.remove()
        yield _beside(f"A case's page, {cases:,} cases", *(waits[cases, program] for program in bench.both))
    yield (
        "The second against the first",
        *(times(waits[20_000, each] / waits[400, each]) for each in bench.both),
        "",
    )


def meanwhile(bench: Bench) -> Iterator[Line]:
    alone, beside, opening = zip(
        *(_small_beside_large(bench, program) for program in bench.both), strict=True
    )
    yield _beside("A report of 100 cases", *alone)
    yield _beside("The same, while one of 20,000 is first opened", *beside)
    yield "The second against the first", *(times(b / a) for a, b in zip(alone, beside, strict=True)), ""
    yield _beside("That first opening", *opening)


def _small_beside_large(bench: Bench, program: Path) -> tuple[float, float, float]:
    project, large = bench.history(2, 100, program).with_suites(2), bench.project(20_000, program)
    small = f"{SUITE}-1/runs/{project.keys[-1]}"
    large.with_baseline_and_worse_run()
    for area in (f".digline/bench/{name}" for name in ("runs", "baselines")):
        shutil.copytree(large.folder / area, project.folder / area, dirs_exist_ok=True)
    with serving(project, "serve") as server, ThreadPoolExecutor(1) as pool:
        one, other = server.person("reader"), server.person("reader")
        one.page(small)
        alone, opening = (
            mean(fresh_view(one, small) for _ in range(30)),
            pool.submit(view, other, f"{SUITE}/runs/latest"),
        )
        time.sleep(0.1)
        waits = [fresh_view(one, small)]
        while not opening.done():
            waits.append(fresh_view(one, small))
    for each in (project, large):
        each.remove()
    return alone, mean(waits), opening.result()


def overview(bench: Bench) -> Iterator[Line]:
    waits = []
    for program in bench.both:
        project = bench.history(200, 20, program).with_suites(20)
        with serving(project, "serve") as server, closing(server.person("reader")) as person:
            time.sleep(3)  # what changed just now is not taken on trust
            for _ in range(20):  # each view indexes a part
                person.page("/")
            waits.append((repeat_view(person, "/", view), repeat_view(person, "/")))
        project.remove()
    again, anew = zip(*waits, strict=True)
    yield _beside("The overview of 20 suites of 200 runs, seen again", *again)
    yield _beside("The same, made anew", *anew)


def readers(bench: Bench) -> Iterator[Line]:
    """Nobody pauses to read, and the index is cold when they begin."""
    (ours, said), (theirs, released) = (_readers(bench.history(200, 400, program)) for program in bench.both)
    yield f"{READERS} readers for a minute", said, released, times(ours / theirs)


def _readers(project: Project) -> tuple[int, str]:
    with serving(project, "serve") as server, ThreadPoolExecutor(READERS) as pool:
        people = [server.person("house" if n % 5 == 0 else "reader") for n in range(READERS)]
        paths = ["/", SUITE, f"{SUITE}?page=2", case_paths(people[1], project)[0]]
        paths += [f"{SUITE}/runs/{key}" for key in project.keys[-3:]]
        until = time.monotonic() + MINUTE
        reading = [pool.submit(_read, person, paths, until, n) for n, person in enumerate(people)]
        while time.monotonic() < until:
            project.digline("run", draw=2)
            time.sleep(5)
        answers = [answer for each in reading for answer in each.result()]
    project.remove()
    waits, errors = [wait for wait, _ in answers], sum(not ok for _, ok in answers)
    slow = seconds(quantiles(waits, n=20)[-1])
    return len(
        answers
    ), f"{len(answers):,} pages, {errors} errors, 95th percentile {slow}, {server.cost.megabytes:.0f} MB"


def list_pages(project: Project) -> list[float]:
    """The run list and a case's history, once they are indexed."""
    with serving(project, "serve") as server, closing(server.person("reader")) as person:
        paths = (SUITE, case_paths(person, project)[0])
        for path in paths:
            _until_indexed(person, path)
        return [repeat_view(person, path) for path in paths]


def _beside(work: str, ours: float, release: float) -> Line:
    return work, seconds(ours), seconds(release), times(release / ours)


def view(person: Person, path: str) -> float:
    began = time.perf_counter()
    person.page(path)
    return time.perf_counter() - began


def fresh_view(person: Person, path: str) -> float:
    """At an address of its own, so that the page is made and not remembered."""
    return view(person, f"{path}{'&' if '?' in path else '?'}n={next(_numbers)}")


def repeat_view(person: Person, path: str, view: Callable[[Person, str], float] = fresh_view) -> float:
    return median(view(person, path) for _ in range(15))


def case_paths(person: Person, project: Project) -> list[str]:
    page = person.page(f"{SUITE}/runs/{project.keys[-1]}").text
    return list(
        dict.fromkeys(map(html.unescape, re.findall(rf'href="({SUITE}/cases/[^"#]+\?run=[^"#]+)', page)))
    )


def _until_indexed(person: Person, path: str) -> None:
    while "<progress" in person.page(path).text:
        pass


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
