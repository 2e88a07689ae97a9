"""A run that was just made, in one sentence."""

from digline.core.comparison.headline import Headline
from digline.core.wording import Phrase, say


def tally(alone: Headline) -> Phrase:
    return say(
        "Cases: {passing} passing, {failing} failing, {unjudged} not judged, {suspended} set aside.",
        passing=alone.passing_cases,
        failing=alone.failing_cases,
        unjudged=alone.unjudged,
        suspended=alone.suspended,
    )
