"""Words for findings."""

from collections.abc import Callable, Iterator, Sequence

from digline.core.findings.finding import CROWD, Confusion, Finding, FullFinding, Kind, Shared
from digline.core.phrases import LanguageName, Phrase, say, say_n

WHAT_WENT_WRONG, WHERE_IT_IS_WEAK = say("What went wrong"), say("Where the application is weak")
NO_LABEL = say("something else")

_KINDS: dict[Kind, Callable[[int], Phrase]] = {
    "failed": lambda n: say_n("{n} case got no answer.", "{n} cases got no answer.", n),
    "empty": lambda n: say_n("{n} answer is empty.", "{n} answers are empty.", n),
    "cut_off": lambda n: say_n("{n} answer is cut off.", "{n} answers are cut off.", n),
    "refusal": lambda n: say_n("{n} answer is a refusal.", "{n} answers are refusals.", n),
    "not_json": lambda n: say_n(
        "{n} answer is not JSON of the right shape.", "{n} answers are not JSON of the right shape.", n
    ),
    "language": lambda n: say_n(
        "{n} answer is in another language.", "{n} answers are in another language.", n
    ),
    "longer": lambda n: say_n("{n} answer has become longer.", "{n} answers have become longer.", n),
    "shorter": lambda n: say_n("{n} answer has become shorter.", "{n} answers have become shorter.", n),
    "phrase_missing": lambda n: say_n(
        "{n} answer lacks a required phrase.", "{n} answers lack a required phrase.", n
    ),
    "phrase_forbidden": lambda n: say_n(
        "{n} answer has a forbidden phrase.", "{n} answers have a forbidden phrase.", n
    ),
    "number": lambda n: say_n(
        "{n} answer has another number or date.", "{n} answers have another number or date.", n
    ),
    "label": lambda n: say_n("{n} case gets the wrong label.", "{n} cases get the wrong label.", n),
    "tool": lambda n: say_n(
        "{n} answer does not use the right tools.", "{n} answers do not use the right tools.", n
    ),
    "passage_lost": lambda n: say_n(
        "{n} answer no longer retrieves a passage.", "{n} answers no longer retrieve a passage.", n
    ),
    "personal_data": lambda n: say_n("{n} answer has personal data.", "{n} answers have personal data.", n),
    "slower": lambda n: say_n("{n} answer is too slow.", "{n} answers are too slow.", n),
    "dearer": lambda n: say_n("{n} answer costs too much.", "{n} answers cost too much.", n),
    "judge": lambda n: say_n("The judge marks down {n} answer.", "The judge marks down {n} answers.", n),
    "other": lambda n: say_n(
        "{n} answer is wrong in a way that no rule can name.",
        "{n} answers are wrong in a way that no rule can name.",
        n,
    ),
}
_NAMES: dict[Kind, Phrase] = {
    "failed": say("no answer"),
    "empty": say("empty answers"),
    "cut_off": say("answers that are cut off"),
    "refusal": say("refusals"),
    "not_json": say("JSON of the wrong shape"),
    "language": say("another language"),
    "longer": say("longer answers"),
    "shorter": say("shorter answers"),
    "phrase_missing": say("a missing phrase"),
    "phrase_forbidden": say("a forbidden phrase"),
    "number": say("another number or date"),
    "label": say("the wrong label"),
    "tool": say("the wrong tools"),
    "passage_lost": say("a passage that is no longer retrieved"),
    "personal_data": say("personal data in answers"),
    "slower": say("slow answers"),
    "dearer": say("costly answers"),
    "judge": say("lower marks from the judge"),
    "other": say("other wrong answers"),
}
_TRAITS = {
    "long": say("a long question"),
    "short": say("a short question"),
    "turns": say("a conversation of several turns"),
    "context": say("texts in their context"),
    "date": say("a date in the question"),
    "amount": say("an amount in the question"),
    "digits": say("digits in the question"),
    "accents": say("accents or another script in the question"),
    "line_breaks": say("line breaks in the question"),
    "empty_variable": say("an empty variable"),
    "recent": say("a question that was added after the approval"),
}


def headline(finding: Finding) -> Phrase:
    return _KINDS[finding.kind](finding.cases)


def title(kind: Kind) -> Phrase:
    """With no count, since a thread outlasts the baseline that gave one."""
    return say("Finding: {what}", what=_NAMES[kind])


def in_one_line(finding: Finding) -> Phrase:
    """For a terminal, or a pull request."""
    line, *others = headline(finding), *told(finding)
    for other in others:
        line = say("{first} {second}", first=line, second=other)
    return line


def told(finding: Finding) -> Iterator[Phrase]:
    """All that the software house may read."""
    if finding.traits:
        yield say(
            "What sets them apart from the other cases: {traits}.", traits=list(map(_trait, finding.traits))
        )
    elif finding.cases >= CROWD:
        yield say("Their questions have nothing in common, or only the full report may say what it is.")
    yield from _checks(finding.checks)


def in_full(finding: FullFinding) -> Iterator[Phrase]:
    if not finding.case_ids:
        yield from told(finding.told)
        return
    size = finding.told.cases
    if finding.told.kind == "other" and finding.example and finding.example.after is None:
        yield say("Their answers are not on record, so little can be told of them.")
    for label in finding.lost_labels:
        yield say("The label “{label}” is no longer given at all.", label=label)
    yield from map(_confused, finding.confusions[:1])
    if finding.phrase:
        yield say("The phrase is “{phrase}”.", phrase=finding.phrase)
    for trait in finding.traits:
        yield (
            _in_group(trait, size)
            if trait.what.startswith("group:")
            else _shared(_trait(trait.what), trait, size)
        )
    for word in finding.words:
        yield _shared(say("the word “{word}” in the question", word=word.what), word, size)
    if finding.left_out and (finding.traits or finding.words):
        yield say_n(
            "The other cases leave out {n} that was already failing the same checks, "
            "and so could not get worse.",
            "The other cases leave out {n} that were already failing the same checks, "
            "and so could not get worse.",
            finding.left_out,
        )
    if size >= CROWD and not (finding.traits or finding.words):
        yield say("Nothing in common was found in their questions.")
    yield from _checks(finding.told.checks)


def _checks(names: Sequence[str]) -> Iterator[Phrase]:
    if names:
        yield say_n("Check that fails: {names}.", "Checks that fail: {names}.", len(names), names=list(names))


def _confused(confusion: Confusion) -> Phrase:
    return say_n(
        "In the whole suite, {n} case that should get “{expected}” gets {answered}.",
        "In the whole suite, {n} cases that should get “{expected}” get {answered}.",
        confusion.now,
        expected=confusion.expected,
        answered=say("“{text}”", text=confusion.answered) if confusion.answered else NO_LABEL,
    )


def _in_group(shared: Shared, size: int) -> Phrase:
    group, others = shared.what.partition(":")[2], _others(shared)
    if shared.cases == size:
        return say("All are in the group {group}, against {others}.", group=group, others=others)
    return say(
        "{count} of them are in the group {group}, against {others}.",
        count=shared.cases,
        group=group,
        others=others,
    )


def _others(shared: Shared) -> Phrase:
    return say("{some} of the {all} other cases", some=shared.others, all=shared.all_others)


def _shared(what: Phrase, shared: Shared, size: int) -> Phrase:
    others = _others(shared)
    if shared.cases == size:
        return say("All have {what}, against {others}.", what=what, others=others)
    return say("{count} of them have {what}, against {others}.", count=shared.cases, what=what, others=others)


def _trait(code: str) -> Phrase:
    name, _, value = code.partition(":")
    if name == "group":
        return say("the group {group}", group=value)
    if name == "language":
        return say("a question in {language}", language=LanguageName(value))
    return _TRAITS.get(name) or say("the trait {name}", name=name)  # of a later release's server
