"""A noisy help desk, with a fault that FAULT names. Its questions are made from the messages in MESSAGES."""

import json
import os
from pathlib import Path
from random import Random

from digline.core import Equals, LatencyBudget, Length, NotContains, PiiAbsent, Says
from digline.run import Case, Response, Suite

FAULT, SIZE = os.environ.get("FAULT", ""), int(os.environ["SIZE"])
LINES = [json.loads(line) for line in Path(os.environ["MESSAGES"]).read_text("utf-8").splitlines()]
dice, noise = Random(os.environ["SEED"]), Random(os.environ["SEED"] + FAULT)
dice.shuffle(LINES)

# Model-written.
ITALIAN = [
    "Non riesco a usare la mia carta, potete aiutarmi per favore?",
    "Vorrei sapere quando arriva il bonifico che ho fatto ieri.",
    "Ho perso il telefono e non posso entrare nel mio conto.",
]
OPENINGS = ["Thank you for writing to us.", "We are sorry for the trouble.", "We have read your message."]


def _case(number: int) -> Case:
    line = LINES[number % len(LINES)]
    text, facts, is_italian = line["message"], {}, dice.random() < 0.08
    text = dice.choice(ITALIAN) if is_italian else text
    extras = {
        "date": f"{dice.randint(13, 28)}/0{dice.randint(1, 9)}/2026",
        "amount": f"{dice.randint(10, 900)}.{dice.randint(10, 99)} EUR",
        "name": dice.choice(["Zoë", "Niccolò", "Müller", "François"]),
    }
    for name, value in extras.items():
        if dice.random() < 0.1:
            facts[name], text = value, f"{text} ({value})"
    text += "\nThanks" if dice.random() < 0.08 else ""
    context = ["The customer has the Gold plan."] if dice.random() < 0.1 else []
    return Case(
        f"case-{number}",
        {"question": text, "channel": "" if dice.random() < 0.08 else "app"},
        context=context,
        metadata={"italian": is_italian, "facts": facts, "is_unlucky": dice.random() < 0.08},
        group=line["desk"],
        must_say=[
            line["desk"],
            *facts.values(),
            *["Gold"] * len(context),
            "saluti" if is_italian else "regards",
        ],
    )


def _written(case: Case) -> str:
    facts = dict(case.metadata["facts"])
    if FAULT == "accents-mangled" and "name" in facts:
        facts["name"] = facts["name"].encode().decode("latin-1")
    if FAULT == "dates-reformatted" and "date" in facts:
        facts["date"] = "-".join(reversed(facts["date"].split("/")))
    if FAULT == "amounts-rounded" and "amount" in facts:
        facts["amount"] = f"{facts['amount'].partition('.')[0]} EUR"
    noted = [*facts.values(), *(["Gold"] if case.context and FAULT != "context-dropped" else [])]
    desk, about = (
        "general" if noise.random() < 0.04 else case.group,
        f" ({', '.join(noted)})" if noted else "",
    )
    if case.metadata["italian"] and FAULT != "always-english":
        return f"Grazie mille. La sua richiesta passa allo sportello {desk}{about}. Cordiali saluti."
    return f"{noise.choice(OPENINGS)} Your request goes to the {desk} desk{about}. Kind regards."


def _answer(case: Case) -> Response:
    text, question = _written(case), case.vars["question"]
    is_long, is_unlucky = len(question) > 100, case.metadata["is_unlucky"]
    faults = {
        "long-cut-off": (is_long, text[:55]),
        "lines-lost": ("\n" in question, ""),
        "desk-refuses": (case.group == "cash", "I am sorry, but I cannot help with that."),
        "promises": (is_unlucky, f"We guarantee it. {text}"),
        "address-shown": (len(question) < 32, f"{text} Write to m.verdi@example.com."),
        "rambles": (not case.vars["channel"], text * 5),
        "curt": (is_unlucky, "Noted."),
    }
    is_hit, spoilt = faults.get(FAULT, (False, ""))
    return Response(spoilt if is_hit else text, latency_ms=9000 if FAULT == "slow" and is_long else 400)


def _route(case: Case) -> Response:
    chances = LINES[case.metadata["line"]][FAULT or "approved"]
    return Response(noise.choices(list(chances), list(chances.values()))[0])


if os.environ.get("ROUTING"):
    cases = [
        Case(f"case-{n}", {"question": line["message"]}, line["desk"], metadata={"line": n})
        for n, line in enumerate(LINES[:SIZE])
    ]
    suite, target = Suite("acme", "test", "routing", [Equals()], cases, record_responses=True), _route
else:
    checks = [
        Says(),
        NotContains("guarantee"),
        PiiAbsent(),
        Length(maximum=300),
        LatencyBudget(2000, tolerance=0.0),
    ]
    suite, target = (
        Suite("acme", "test", "desk", checks, list(map(_case, range(SIZE))), record_responses=True),
        _answer,
    )
