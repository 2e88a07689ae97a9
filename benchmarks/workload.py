"""The suite that is measured: four checks on a scripted answer. It also runs on the `digline` on PyPI.

BENCH_CASES         how many cases (100)
BENCH_ANSWER_BYTES  the length of each answer (1300)
BENCH_LATENCY_MS    how long the target sleeps (0)
BENCH_BREAK         the share of cases that fail a check (0)
BENCH_RECORD        1 to store the answers
BENCH_VARY          1 to give each answer its own cost and latency, so that those verdicts all differ
"""

import os
import time
import zlib

from digline.core import Contains, CostBudget, LatencyBudget, Regex
from digline.run import Case, Response, Suite


def setting(name: str, default: float = 0) -> float:
    return float(os.environ.get(f"BENCH_{name}", default))


LENGTH, SLEEP, BROKEN = int(setting("ANSWER_BYTES", 1300)), setting("LATENCY_MS") / 1000, setting("BREAK")
VARY = setting("VARY")
SIGNATURE = "Card Services"
PROSE = "a replacement card reaches you within five working days, " * (LENGTH // 50 + 1)

suite = Suite(
    tenant="bench",
    environment="staging",
    name="bench",
    assertions=[
        Contains(needle=SIGNATURE),
        Regex(pattern="^Dear"),
        CostBudget(max_usd=0.05, tolerance=0.1),
        LatencyBudget(max_ms=2000.0, tolerance=0.1),
    ],
    cases=[Case(id=f"case-{n:06}", vars={"n": n}) for n in range(int(setting("CASES", 100)))],
    record_responses=bool(setting("RECORD")),
)


def target(case: Case) -> Response:
    n = int(case.vars["n"])
    if SLEEP:
        time.sleep(SLEEP)
    opening, closing = f"Dear customer {n}, ", "Regards" if n % 100 < BROKEN * 100 else SIGNATURE
    spread = zlib.crc32(f"{n} {BROKEN}".encode()) / 2**32 if VARY else 0.0
    return Response(
        output=opening + PROSE[: max(0, LENGTH - len(opening) - len(closing))] + closing,
        input=f"Where is card {n}?",
        cost_usd=round(0.002 + spread / 100, 6),
        latency_ms=round(250 + spread * 100, 3),
    )
