"""Two runs side by side, in one sentence."""

from digline.core.comparison.diff import Difference
from digline.core.wording import Phrase, say


def diff_sentence(difference: Difference) -> Phrase:
    counts = difference.counts
    return say(
        "Checks that differ: {differing} of {total}. In favour of A: {left}. In favour of B: {right}.",
        differing=counts["differing"],
        total=counts["total"],
        left=counts["favours_left"],
        right=counts["favours_right"],
    )
