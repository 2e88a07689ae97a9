"""This product alone, at one size and at ten times that."""

import shutil
from collections.abc import Iterator

from pyrage import x25519

from benchmarks.project import Cost
from benchmarks.speed.bench import Bench, Line, seconds, spent, times, typical
from benchmarks.speed.commands import CASES, ON_TWO_RUNS, cost_of_compare, cost_of_run
from benchmarks.speed.pages import list_pages


def more_cases(bench: Bench) -> Iterator[Line]:
    costs: dict[str, list[Cost]] = {command: [] for command in ("run", *ON_TWO_RUNS)}
    for cases in (CASES, 10 * CASES):
        costs["run"].append(cost_of_run(bench.project(cases)))
        project = bench.project(cases).with_baseline_and_worse_run()
        for command, measure in ON_TWO_RUNS.items():
            costs[command].append(measure(project))
        project.remove()
    for command, (small, large) in costs.items():
        yield growth(f"`{command}`, 5,000 and 50,000 cases", small, large)


def more_runs(bench: Bench) -> Iterator[Line]:
    pages, compared = [], []
    for runs in (200, 2000):
        project = bench.history(runs, 40)
        pages.append(list_pages(project))
        compared.append(typical(lambda project=project: cost_of_compare(project)))
        project.remove()
    size = "200 and 2,000 runs of 300 kB"
    for page, small, large in zip(("Run list", "Case history"), *pages, strict=True):
        yield f"{page}, {size}", seconds(small), seconds(large), times(large / small)
    yield growth(f"`compare --run latest`, {size}", *compared)


def backup(bench: Bench) -> Iterator[Line]:
    made, restored, identity = [], [], x25519.Identity.generate()
    (key := bench.work / "key.txt").write_text(str(identity))
    for runs in (200, 2000):
        project, out = bench.history(runs, 40), bench.work / f"{runs}.age"
        made.append(project.time("backup", "--out", out, "--recipient", identity.to_public()))
        restored.append(project.time("restore", out, "--store", out.with_suffix(""), "--identity", key))
        shutil.rmtree(out.with_suffix(""))
        project.remove()
    yield growth("`backup`, 200 and 2,000 runs of 300 kB", *made)
    yield growth("`restore`, the same", *restored)


def growth(work: str, small: Cost, large: Cost) -> Line:
    ratios = f"{times(large.cpu / small.cpu)} CPU, {times(large.megabytes / small.megabytes)} memory"
    return work, spent(small), spent(large), ratios
