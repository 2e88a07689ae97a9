"""Whether a baseline's record can be of the system that made its run."""

from collections import Counter, defaultdict

from digline.core.answers import RECORD, answers_in, declared_scores, scores_of
from digline.core.document.run import Run
from digline.core.evidence.exact_tests import Table, chance_of_such_losses

_PLAINLY = 1e-3


def contradicts(approved: Run, measured: Run) -> bool:
    """Whether some check passes far more or far less often in the new answers than in the approved ones.

    Those are the answers that every case had. A case has more only because the first ones failed.
    """
    had = min((answers_in(case) for case in approved.results if case.ordinary and case.verdicts), default=0)
    tables: defaultdict[str, Counter[Table]] = defaultdict(Counter)
    for verdict in (each for case in measured.results if case.ordinary for each in case.verdicts):
        scores, split = scores_of(verdict)[:RECORD], max(had, len(declared_scores(verdict)))
        if (first := scores[:split]) and (later := scores[split:]):
            good = [sum(score >= verdict.threshold for score in side) for side in (first, later)]
            tables[verdict.assertion_id][Table(good[0], len(first), good[1], len(later))] += 1
    both_ways = (
        way for each in tables.values() for way in (each, {t.reversed(): n for t, n in each.items()})
    )
    return any(chance_of_such_losses(way) <= _PLAINLY / len(tables) for way in both_ways)
