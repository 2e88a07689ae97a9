"""Words for threads, stand-ins and the leak guard."""

from digline.core.phrases import Phrase, say
from digline.core.threads import LONGEST_TEXT, Likeness

# The tone, the symbol and the words for each.
LIKENESS: dict[Likeness, tuple[str, str, Phrase]] = {
    "same": ("not_worse", "not_worse", say("Fails in the same way")),
    "different": ("loosened", "loosened", say("Fails in another way")),
    "passes": ("loosened", "loosened", say("Passes every check")),
    "untried": ("neutral", "neutral", say("Untried")),
}
LIMIT = say("Up to {most} characters.", most=LONGEST_TEXT)
FINDINGS = {
    "personal": say("It looks like personal data."),
    "shared": say("A stored question or answer has this too."),
    "name": say("It is part of a case's name."),
    "kept": say("It is the name of a case or a group."),
}
GONE = {
    "withdrawn": say("The owner of the data withdrew this."),
    "hidden": say("This is no longer shown to the software house, because of an erasure in this suite."),
}


def passes_in(key: str) -> Phrase:
    return say("A later run passes this case: {key}", key=key)


def house_author(by: str) -> Phrase:
    name = say("API token {id}", id=by.removeprefix("token:")) if by.startswith("token:") else by
    return say("Software house: {who}", who=name)


def with_the_address(purpose: Phrase, command: str) -> Phrase:
    return say(
        "{purpose} with: {command}, adding --from, --tenant and --name.", purpose=purpose, command=command
    )


TO_FETCH = with_the_address(say("Fetch it"), "digline pull --stand-ins FILE")
