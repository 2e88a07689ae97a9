"""A first suite. Make `target` call your application, then add cases and checks."""

from digline.core import Contains, PiiAbsent, Says
from digline.run import Case, Response, Suite

ANSWERS = {
    "When are you open?": "We are open from 9 to 17. Thank you for asking.",
    "How do I block my card?": "Block it in the app, under Cards. Thank you for asking.",
}


def target(case: Case) -> Response:
    question = case.vars["question"]
    return Response(output=ANSWERS[question], input=question)


suite = Suite(
    tenant="my-company",
    environment="dev",
    name="support",
    assertions=[
        Contains(needle="Thank you", name="polite"),
        Says(name="gives_the_fact"),
        PiiAbsent(),
    ],
    cases=[
        Case(
            id="opening-hours",
            vars={"question": "When are you open?"},
            expected="from 9 to 17",
        ),
        Case(
            id="lost-card",
            vars={"question": "How do I block my card?"},
            expected="in the app, under Cards",
        ),
    ],
    record_responses=True,
)
