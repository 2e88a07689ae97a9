"""A verdict as a page opens with it: one headline, and what to do next."""

from collections.abc import Sequence
from typing import NamedTuple

from digline.core.evidence.findings import EvidenceSummary
from digline.core.gate.headline import Headline, State
from digline.core.phrases import Phrase, say, say_n
from digline.report.wording.verdict_wording import cautions, summary, title

_NEXT_STEPS: dict[State, Phrase] = {
    "worse": say(
        "The cases that got worse need fixing. "
        "If the change is wanted, the owner of the data can approve this run instead."
    ),
    "unjudged": say("Do not take this for a pass. Have the cause fixed, and the suite run again."),
    "loosened": say(
        "Read the cautions. If those changes are wanted, the owner of the data can approve this run. "
        "If not, they need undoing."
    ),
    "not_worse": say("Nothing needs doing."),
    "no_baseline": say(
        "Read the results. If they are good enough, the owner of the data can approve this run."
    ),
}


class PageVerdict(NamedTuple):
    """`only_chance` says that the rules stop a run which the evidence gate would pass.

    With `tells_of_chance` the verdict has the test's finding in it, and a page need not repeat that.
    """

    tone: State
    title: Phrase
    sentence: Phrase
    next_step: Phrase
    points: Sequence[Phrase] = ()  # the cautions, when they are too many for the sentence
    tells_of_chance: bool = False
    only_chance: bool = False


def page_verdict(headline: Headline, evidence: EvidenceSummary | None) -> PageVerdict:
    if not _only_chance(headline, evidence):
        sentence, points = summary(headline), cautions(headline)
        if listed := headline.tone == "loosened" and len(points) > 1:
            sentence = say("Nothing counts as worse, but the test itself changed.")
        return PageVerdict(
            headline.tone,
            title(headline),
            sentence,
            _next_step(headline),
            points if listed else (),
            tells_of_chance=headline.evidence is not None,
        )
    if headline.worse_cases:
        sentence = say_n(
            "{n} of {cases} cases got worse, which is no more than chance explains.",
            "{n} of {cases} cases got worse, which is no more than chance explains.",
            headline.worse_cases,
            cases=headline.cases,
        )
    else:
        sentence = say("An overall measure got worse, by no more than chance explains.")
    next_step = say(
        "Nothing needs fixing, but the run stays stopped, because this suite is judged check by check. "
        "To stop only falls that chance cannot explain, the owner of the data can choose the evidence gate."
    )
    return PageVerdict(
        "worse",
        say("Stopped by the rules, but within chance"),
        sentence,
        next_step,
        tells_of_chance=True,
        only_chance=True,
    )


def _next_step(headline: Headline) -> Phrase:
    if headline.tone == "unjudged" and headline.unjudged_causes == ["coverage_lost"]:
        return say(
            "The missing cases need putting back. "
            "If a smaller suite is wanted, the owner of the data can approve this run."
        )
    if headline.tone == "not_worse" and headline.newly_failing_cases:
        return say(
            "Read the cases that fail. They stop no run, because there is nothing to compare them with."
        )
    return _NEXT_STEPS[headline.tone]


def _only_chance(headline: Headline, evidence: EvidenceSummary | None) -> bool:
    by_the_rules = headline.state == "worse" and headline.evidence is None and not headline.unjudged_causes
    return by_the_rules and evidence is not None and evidence.finding == "chance" and not evidence.ruled_falls
