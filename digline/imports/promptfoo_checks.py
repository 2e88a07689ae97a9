"""The checks of one promptfoo row: what the test asked for, matched with what was graded."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec import UNSET, Struct, UnsetType, field

from digline.imports.results import CheckResult, without_stack_trace

_SET = "assert-set"
# Their `threshold` is in dollars, milliseconds or edits, and their score is 0 or 1.
_IN_OTHER_UNITS = re.compile(r"(not-)?(cost|latency|levenshtein|perplexity|similar:euclidean)")
_JUDGED = re.compile(r"(not-)?(llm-rubric|g-eval|factuality|answer-relevance|model-graded-.*|context-.*)")
# Nothing but the reason tells a check that broke from one that failed.
_ERRORED = re.compile(r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error")


class Assertion(Struct):
    type: str = _SET
    metric: str | None = None
    threshold: float | None = None
    weight: float | None = None
    value: object = None  # only to tell two tests apart


class _Details(Struct, rename="camel"):
    assertion_set: Assertion | None = None
    grader_error: object = None


class Grading(Struct, rename="camel"):
    passed: bool = field(name="pass")
    score: float | UnsetType | None = UNSET  # older files have none, and null stands for NaN
    reason: str | None = None
    assertion: Assertion | None = None
    metadata: _Details | None = None
    component_results: "list[Grading] | None" = None

    @property
    def asked(self) -> Assertion:
        return (self.metadata and self.metadata.assertion_set) or self.assertion or Assertion()


def marks_of(assertions: list[Assertion], grading: Grading | None, failure: str | None) -> list[CheckResult]:
    """Pair each assertion with its result. `failure` is why the case has no answer to judge."""
    graded = [] if failure or grading is None else list(outermost(grading.component_results or []))
    pairs: list[tuple[Assertion, Grading | None]] = []
    for assertion in assertions:
        place = _index_of(assertion, assertions, [part.asked for part in graded])
        pairs.append((assertion, None if place is None else graded.pop(place)))
    pairs += [(part.asked, part) for part in graded]
    if failure and not pairs:
        return [CheckResult("answer", None, failure)]
    marks = []
    uses: Counter[str] = Counter()
    for assertion, part in pairs:
        # Counted among its own kind, so that adding a check of another does not rename it.
        name = assertion.metric or assertion.type
        uses[name] += 1
        numbered = name if assertion.metric and uses[name] == 1 else f"{name}#{uses[name]}"
        marks.append(mark_of(numbered, assertion, part, failure))
    return marks


def _index_of(assertion: Assertion, assertions: list[Assertion], graded: list[Assertion]) -> int | None:
    """Find an assertion's result, which may be missing or out of order. A spare one of its type will do."""
    if assertion in graded:
        return graded.index(assertion)
    # The result of a set may not repeat all that was asked of it.
    free = (n for n, asked in enumerate(graded) if asked.type == _SET or asked not in assertions)
    return next((n for n in free if graded[n].type == assertion.type), None)


def outermost(components: list[Grading]) -> Iterator[Grading]:
    """Skip the members of a set, which are listed again after it. Only the set decides."""
    remaining = iter(components)
    for component in remaining:
        yield component
        list(islice(remaining, len(component.component_results or [])))


def mark_of(name: str, assertion: Assertion, graded: Grading | None, failure: str | None) -> CheckResult:
    threshold, judged = _threshold(assertion), bool(_JUDGED.fullmatch(assertion.type))
    if graded is None:
        return CheckResult(
            name, None, failure or "the file has no result for this check", threshold, judged=judged
        )
    reason = graded.reason or ""
    if _errored(graded):
        return CheckResult(name, None, without_stack_trace(reason), threshold, judged=judged)
    score = float(graded.passed) if graded.score is UNSET else graded.score
    return CheckResult(name, score, reason, threshold, graded.passed, judged)


def _errored(graded: Grading) -> bool:
    return bool(
        (graded.metadata and graded.metadata.grader_error)
        or _ERRORED.match(graded.reason or "")
        or any(map(_errored, graded.component_results or []))
    )


def _threshold(assertion: Assertion) -> float | None:
    if assertion.weight == 0:  # measured, and never failed
        return 0.0
    if assertion.threshold is None or _IN_OTHER_UNITS.fullmatch(assertion.type):
        return None
    # An inverted check scores 1 less what it measured, and passes below its threshold.
    return 1 - assertion.threshold if assertion.type.startswith("not-similar") else assertion.threshold
