"""A first suite. Make `target` call your application, then add cases and checks."""

from digline.core import Contains, Levenshtein, PiiAbsent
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
        Levenshtein(threshold=0.8, tolerance=0.05, name="close_to_expected"),
        PiiAbsent(),
    ],
    cases=[
        Case(
            id="opening-hours",
            vars={"question": "When are you open?"},
            expected="We are open from 9 to 17. Thank you for asking.",
        ),
        Case(
            id="lost-card",
            vars={"question": "How do I block my card?"},
            expected="Block it in the app, under Cards. Thank you for asking.",
        ),
    ],
    record_responses=True,
)
