"""Words for a notification."""

from digline.core.notices import Interest, Notice, NoticeKind
from digline.core.phrases import Phrase, say
from digline.report.language import Language
from digline.report.wording import request_wording

INTERESTS: dict[Interest, Phrase] = {
    "runs": say("A run is worse, could not be judged or failed to start, and the first good one after that"),
    "requests": say("A request waits for permission"),
    "questions": say("The software house asks something"),
    "releases": say("A reply or a stand-in is released"),
    "baselines": say("A baseline is approved"),
}
_HEADLINES: dict[NoticeKind, Phrase] = {
    "bad_run": say("A run could not be judged"),
    "good_again": say("The suite runs well again"),
    "attempt_failed": say("An attempt to run the suite failed"),
    "request": say("A request waits for permission"),
    "question": say("The software house asks something"),
    "reply": say("The owner of the data has replied"),
    "stand_in": say("The owner of the data has released a stand-in"),
    "baseline": say("A new baseline was approved"),
    "test": say("This is a test message"),
}


def headline(notice: Notice) -> Phrase:
    return (
        say("A run is worse") if notice.tally and notice.tally.state == "worse" else _HEADLINES[notice.kind]
    )


def message(notice: Notice, link: str, words: Language) -> tuple[str, str]:
    """Its title, and its body."""
    about = words(
        say("{suite} ({tenant}): {what}", suite=notice.suite, tenant=notice.tenant, what=headline(notice))
    )
    counts = [" ".join(map(words, request_wording.counts(notice.tally)))] if notice.tally else []
    return f"digline · {about}", "\n\n".join([f"{about}.", *counts, link])
