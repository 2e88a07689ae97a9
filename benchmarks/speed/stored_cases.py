"""The stored cases, at 2,000 and at 20,000."""

import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from statistics import median

from benchmarks.project import Project
from benchmarks.serving import PASSWORD, SUITE, Person, serving
from benchmarks.speed.bench import Bench, Line, seconds, times
from benchmarks.speed.scale import growth

_SIZES = (2000, 20_000)
_TIMES = 15
_PAGE = f"{SUITE}/cases"


def more_stored(bench: Bench) -> Iterator[Line]:
    imports, pages, grown = [], [], []
    for cases in _SIZES:
        project = bench.project(1)
        _write_table(project, cases)
        imports.append(project.time("cases", "import", "cases.csv"))
        project.digline("run", "--stored-cases")
        project.add_account("editor", PASSWORD)
        file = project.folder / ".digline/bench/cases/bench.sqlite"
        before = file.stat().st_size
        with serving(project, "serve") as server, closing(server.person("editor")) as editor:
            pages.append(_pages(editor))
        grown.append((file.stat().st_size - before) / _TIMES)
        project.remove()
    size = "2,000 and 20,000 stored cases"
    yield growth(f"`cases import`, {size}", *imports)
    for work in pages[0]:
        small, large = (each[work] for each in pages)
        yield f"{work}, {size}", seconds(small), seconds(large), times(large / small)
    yield f"What an edit adds to the file, {size}", *(f"{each / 1000:.1f} kB" for each in grown), ""


def _write_table(project: Project, cases: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefgilmnoprstuvz", k=chance.randint(2, 10))) for _ in range(5000)]
    texts = [" ".join(chance.choices(words, k=25)) for _ in range(cases + 1)]
    rows = (f"{n},Customer {n:06} asks {texts[n]},{texts[n + 1]},g{n % 12}" for n in range(cases))
    (project.folder / "cases.csv").write_text("\n".join(["n,question,answer,group", *rows]))


def _pages(editor: Person) -> dict[str, float]:
    secret = editor.hidden_fields(_PAGE)
    form = re.search(rf'href="({_PAGE}/[^"?]+/edit)', editor.page(_PAGE).text)[1]

    def send(path: str, **fields: str) -> None:
        editor.post(path, data=secret | fields, follow_redirects=True).raise_for_status()

    return {
        "The Cases page": _timed(lambda n: editor.page(_PAGE)),
        "A search for one case": _timed(lambda n: send(_PAGE, text=f"customer {n + 1000:06}")),
        "A search that every case matches": _timed(lambda n: send(_PAGE, text="customer asks", again=str(n))),
        "Opening a case and saving an edit": _timed(
            lambda n: send(form, **editor.hidden_fields(form), expected=f"Edit {n}")
        ),
    }


def _timed(work: Callable[[int], object]) -> float:
    waits = []
    for n in range(_TIMES):
        began = time.perf_counter()
        work(n)
        waits.append(time.perf_counter() - began)
    return median(waits)
