"""Runs that replay a real model's recorded answers."""

import json
from collections import defaultdict
from pathlib import Path

from digline.core import Accuracy, Equals, Recall, Run
from digline.run import Case, Response, Suite, execute

SAMPLES = 5


def draws(folder: Path) -> dict[str, list[Run]]:
    """For each system in `answers.json`, one run for every five answers that it gave to each case."""
    check = Equals(name="spots_complaint", threshold=0.5, tolerance=0.4)
    suite = Suite(
        "bank",
        "test",
        "complaints",
        [check],
        [Case(**row) for row in json.loads((folder / "cases.json").read_text("utf-8"))],
        run_assertions=[
            Accuracy(over=check.name, threshold=0.6, tolerance="3/40", by_group=True),
            Recall(over=check.name, threshold=0.3, tolerance="3/19"),
        ],
        samples=SAMPLES,
        min_agreement="3/5",
    )
    runs = defaultdict(list)
    for system, answers in json.loads((folder / "answers.json").read_text("utf-8")).items():
        left = {case_id: text.lower().split() for case_id, text in answers.items()}
        while min(map(len, left.values())) >= SAMPLES:
            run = execute(
                suite,
                lambda case, left=left: Response(left[case.id].pop(0)),
                created_at="2026-01-01T00:00:00+00:00",
            )
            runs[system].append(run)
    return runs
