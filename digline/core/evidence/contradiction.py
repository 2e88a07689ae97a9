"""Whether a baseline's record can be of the system that made its run."""

from collections import Counter, defaultdict

from digline.core.answers import RECORD, declared_scores, scores_of
from digline.core.document.run import Run
from digline.core.evidence.exact_tests import Table, chance_of_such_losses

_PLAINLY = 1e-4


def contradicts(measured: Run) -> bool:
    """Whether some check passes far more or far less often in the later answers than in the first."""
    tables: defaultdict[str, Counter[Table]] = defaultdict(Counter)
    for verdict in (each for case in measured.results if case.ordinary for each in case.verdicts):
        first = declared_scores(verdict)
        if first and (later := scores_of(verdict)[len(first) : RECORD]):
            good = [sum(score >= verdict.threshold for score in side) for side in (first, later)]
            tables[verdict.assertion_id][Table(good[0], len(first), good[1], len(later))] += 1
    both_ways = (
        way for each in tables.values() for way in (each, {t.reversed(): n for t, n in each.items()})
    )
    return any(chance_of_such_losses(way) <= _PLAINLY / (2 * len(tables)) for way in both_ways)
