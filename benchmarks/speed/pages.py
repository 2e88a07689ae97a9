"""The dashboard, timed from a client on the same machine."""

import html
import random
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import mean, median, quantiles

import httpx2

from benchmarks.project import Project
from benchmarks.serving import SUITE, Person, serving
from benchmarks.speed.bench import Bench, Line, seconds, times

READERS, MINUTE = 50, 60
_VIEWS = 45
_numbers = count()


def case_page(bench: Bench) -> Iterator[Line]:
    """Each view is of another case."""
    waits = []
    for cases in (400, 20_000):
        projects = [bench.history(2, cases, program) for program in bench.both]
        with _readers_of(projects) as people:
            paths = [case_paths(*each) for each in zip(people, projects, strict=True)]
            for person, (first, *_) in zip(people, paths, strict=True):
                _until_indexed(person, first)
            rounds = min(_VIEWS, *(len(each) - 1 for each in paths))
            others = {person: iter(own[1:]) for person, own in zip(people, paths, strict=True)}
            waits.append(
                _in_turns(people, lambda person, left=others: view(person, next(left[person])), rounds)
            )
        yield _beside(f"A case's page, {cases:,} cases", *waits[-1])
    yield "The second against the first", *(times(b / a) for a, b in zip(*waits, strict=True)), ""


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
    with _readers_of([bench.history(200, 20, program).with_suites(20) for program in bench.both]) as people:
        time.sleep(3)  # what changed just now is not taken on trust
        _in_turns(people, partial(view, path="/"), 20)  # each view indexes a part
        again, anew = (_in_turns(people, partial(each, path="/"), _VIEWS) for each in (view, fresh_view))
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


@contextmanager
def _readers_of(projects: Sequence[Project]) -> Iterator[list[Person]]:
    """All are served at once."""
    with ExitStack() as stack:
        for project in projects:
            stack.callback(project.remove)
        servers = [stack.enter_context(serving(project, "serve")) for project in projects]
        yield [stack.enter_context(closing(server.person("reader"))) for server in servers]


def _in_turns(people: Sequence[Person], look: Callable[[Person], float], rounds: int) -> list[float]:
    """Each one's median. A busy minute falls on all."""
    return list(map(median, zip(*([*map(look, people)] for _ in range(rounds)), strict=True)))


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
