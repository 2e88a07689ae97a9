"""Simulated applications, as each case's chance of a right answer, and the ways to make one worse."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

Rates = Sequence[float]
Model = Callable[[Random, int], Rates]
Change = Callable[[Random, Rates], Rates]
GROUP = 20


def steady(dice: Random, size: int) -> Rates:
    """Four cases in five are nearly always right, 15% vary, and 5% are nearly always wrong."""
    return [
        dice.betavariate(*shape) for shape in dice.choices([(200, 1), (2, 1.2), (1, 30)], [80, 15, 5], k=size)
    ]


def recorded(folder: Path) -> Model:
    """A real model's pass rates, from its `answers.json` and `cases.json`, repeated to fill the suite."""
    answers = json.loads((folder / "answers.json").read_text("utf-8"))["approved"]
    rates = []
    for case in json.loads((folder / "cases.json").read_text("utf-8")):
        given = answers[case["id"]].lower().split()
        rates.append(given.count(case["expected"]) / len(given))
    return lambda dice, size: [rates[n % len(rates)] for n in range(size)]


def routing(file: Path) -> dict[str, Rates]:
    """For each system in the file, the chance that it sends each message to the right desk."""
    lines = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    systems = [name for name, value in lines[0].items() if isinstance(value, dict)]
    return {
        name: [line[name].get(line["desk"], 0) / sum(line[name].values()) for line in lines]
        for name in systems
    }


def unchanged(dice: Random, rates: Rates) -> Rates:
    return rates


def one_collapses(dice: Random, rates: Rates) -> Rates:
    chosen = dice.choice([n for n, rate in enumerate(rates) if rate >= 0.98])
    return [0 if n == chosen else rate for n, rate in enumerate(rates)]


def a_group_halves(dice: Random, rates: Rates) -> Rates:
    return [rate / 2 if n < GROUP else rate for n, rate in enumerate(rates)]


def all_fall(share: float) -> Change:
    return lambda dice, rates: [rate * (1 - share) for rate in rates]
