"""The suite that is measured. Every answer has its own text, cost, latency and judged score.

It also runs on earlier releases, and on the `digline` on PyPI.

BENCH_CASES       how many cases (100). Each takes about 7 kB in a run
BENCH_SAMPLES     how many answers each gets (3)
BENCH_DRAW        another number gives other answers
BENCH_BREAK       the share of cases that get a wrong answer (0)
BENCH_LATENCY_MS  how long the target sleeps (0)
BENCH_UNSTEADY    the share of cases that are wrong one time in three (0)
BENCH_COUNT       if it is 1, each call adds a byte to the file `calls`
"""

import os
import time
from collections import Counter
from pathlib import Path
from random import Random

from digline.core import Contains, CostBudget, JudgeReply, LatencyBudget, LlmRubric, NotContains
from digline.run import Case, Response, Suite


def setting(name: str, default: float = 0) -> float:
    return float(os.environ.get(f"BENCH_{name}", default))


SAMPLES, BROKEN, SLEEP = int(setting("SAMPLES", 3)), setting("BREAK"), setting("LATENCY_MS") / 1000
DRAW, UNSTEADY, COUNT = setting("DRAW"), setting("UNSTEADY"), setting("COUNT")
SIGNATURE, APOLOGY = "Card Services", "Unfortunately"
SYLLABLES = [first + second for first in "bcdflmnprstv" for second in "aeiou"]
VOCABULARY = [a + b + c for a in SYLLABLES[::3] for b in SYLLABLES[::4] for c in SYLLABLES[::5]]
asked = Counter()


def prose(chance: Random, words: int) -> str:
    return " ".join(chance.choices(VOCABULARY, k=words))


def judge(prompt: str) -> JudgeReply:
    chance = Random(prompt)
    usual = 15 if APOLOGY in prompt else 85
    return JudgeReply(score=(usual + chance.randint(-8, 8)) / 100, reason=prose(chance, 20))


def target(case: Case) -> Response:
    n = int(case.vars["n"])
    asked[n] += 1
    chance = Random(f"{DRAW} {n} {asked[n]}")
    if SLEEP:
        time.sleep(SLEEP)
    if COUNT:
        with Path("calls").open("a") as calls:
            calls.write(".")
    is_wrong = n % 100 < BROKEN * 100 or (n % 100 >= 100 - UNSTEADY * 100 and chance.random() < 1 / 3)
    return Response(
        output=f"{prose(chance, 100)}. {APOLOGY if is_wrong else SIGNATURE}",
        input=f"Where is card {n}? {prose(Random(n), 20)}",
        cost_usd=0.002 + chance.random() / 500,
        latency_ms=600 + chance.random() * 300,
    )


suite = Suite(
    tenant="bench",
    environment="staging",
    name="bench",
    assertions=[
        Contains(needle=SIGNATURE),
        NotContains(needle=APOLOGY),
        LlmRubric("Does it answer the question?", judge, threshold=0.6, tolerance=0.2),
        CostBudget(max_usd=0.05, tolerance=0.1),
        LatencyBudget(max_ms=2500.0, tolerance=0.15),
    ],
    cases=[
        Case(id=f"case-{n:06}", vars={"n": n}, group=f"office-{n % 12}", expected=f"Card {n} is on its way")
        for n in range(int(setting("CASES", 100)))
    ],
    samples=SAMPLES,
    min_agreement=f"{SAMPLES // 2 + 1}/{SAMPLES}" if SAMPLES > 1 else None,
    record_responses=True,
)
