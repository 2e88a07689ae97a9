"""The gate's `decide`: from the scores so far and the approved ones, whom to ask next."""

from collections.abc import Collection, Iterable, Mapping

from digline.core.answers import later_answers
from digline.core.document.run import CaseResult, Run
from digline.core.evidence.weighing import Scales
from digline.core.policy import Policy
from digline.core.scores import unasked

LEAST_CALLS = 400  # that a run may make, however few its cases


def most_later_answers(cases: int, samples: int, policy: Policy) -> int:
    """How many answers a run may ask for beyond its declared samples."""
    return max(cases * (policy.most_calls - 1), LEAST_CALLS - cases * samples)


class AskAgain:
    """Asks each case for its samples, and then again wherever there is doubt, within the policy's bound.

    `settled` are the results of a finished run that is taken up again, which gets a new bound.
    """

    def __init__(
        self,
        case_ids: Collection[str],
        samples: int,
        baseline: Run,
        policy: Policy,
        settled: Iterable[CaseResult] = (),
    ) -> None:
        self._case_ids, self._samples = case_ids, samples
        self._scales = Scales(baseline, policy.false_alarms)
        self._most = most_later_answers(len(case_ids), samples, policy) + sum(map(later_answers, settled))
        self._asked: int | None = None

    def __call__(self, results: Mapping[str, CaseResult]) -> dict[str, int]:
        if first := unasked(self._case_ids, self._samples, results):
            return first
        if self._asked is None:
            self._asked = sum(map(later_answers, results.values()))
        doubts = self._scales.askable(self._scales.weigh(results.values()).doubts)
        # The case that is nearest to an end keeps what it needs, so that the bound cuts off the others.
        wanted, left = dict[str, int](), self._most - self._asked
        for id, doubt in sorted(doubts.items(), key=lambda item: (item[1].at_most, item[0])):
            if (count := min(doubt.now, left)) > 0:
                left -= count if wanted else doubt.at_most
                wanted[id] = count
        self._asked += sum(wanted.values())
        return wanted
