"""The activity log and API tokens, in words. Each event has its own, in `core.events`."""

from digline.core.events import Topic
from digline.core.phrases import Phrase, say, say_n
from digline.report.language import Language

TOPIC_WORDS: dict[Topic, Phrase] = {
    "decisions": say("Decisions"),
    "runs": say("Runs"),
    "requests": say("Requests"),
    "threads": say("Threads"),
    "cases": say("Cases and reviews"),
    "reading": say("Reading"),
    "handed": say("Handed over"),
    "removals": say("Removals"),
    "sign-ins": say("Sign-ins"),
    "access": say("Access"),
}


def chain_verdict(entries: int, broken_at: int | None) -> Phrase:
    if broken_at is None:
        return say_n(
            "The log is whole: {n} entry, unaltered.", "The log is whole: {n} entries, none altered.", entries
        )
    return say("The log was altered at entry {n}.", n=broken_at)


def last_use(used_at: str | None, words: Language) -> Phrase:
    if used_at is None:  # not "never": an earlier release noted none
        return say("No use is recorded")
    return say("Last used: {when}", when=words.moment(used_at))


def validity(expires_at: str | None, now: str, words: Language) -> Phrase:
    if expires_at is None:
        return say("Does not expire")
    day = words.day(expires_at)
    return say("Expired on {day}", day=day) if expires_at <= now else say("Valid until {day}", day=day)
