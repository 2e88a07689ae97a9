"""The waiting workload, for pydantic-evals: `python evals_workload.py CASES MILLISECONDS CONCURRENCY`."""

import asyncio
import sys

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains, IsInstance, MaxDuration

cases, milliseconds, concurrency = map(int, sys.argv[1:])


async def task(n: int) -> str:
    await asyncio.sleep(milliseconds / 1000)
    return f"Dear customer {n}, Card Services".center(1300)


dataset = Dataset(
    name="bench",
    cases=[Case(name=f"case-{n:06}", inputs=n) for n in range(cases)],
    evaluators=[Contains("Card Services"), Contains("Dear"), IsInstance("str"), MaxDuration(60)],
)
report = dataset.evaluate_sync(task, max_concurrency=concurrency, progress=False)
sys.exit(0 if len(report.cases) == cases and report.averages().assertions == 1 else 1)
