"""A moved rule in words, the same on every surface."""

from digline.core.comparison.rules import SuiteDelta
from digline.core.wording import Phrase, say

_FIELDS = {
    "threshold": say("the pass mark"),
    "tolerance": say("the allowed fall"),
    "floor_standard_errors": say("the noise allowance"),
    "samples": say("the number of attempts"),
}
_DIRECTIONS = {"loosened": say("loosened"), "tightened": say("tightened")}


def rule_sentence(rule: SuiteDelta) -> Phrase:
    """The rule's name, what moved, and in which direction."""
    if not rule.direction:
        return say("{rule}: {change}", rule=rule.rule, change=rule_change(rule))
    direction = _DIRECTIONS[rule.direction]
    return say(
        "{rule}: {change} ({direction})", rule=rule.rule, change=rule_change(rule), direction=direction
    )


def rule_change(rule: SuiteDelta) -> Phrase:
    if rule.outcome == "unknown":
        return say("whether it moved is not recorded")
    if rule.outcome == "missing":
        return say("this rule was removed")
    if rule.expansion == "new_group":
        return say("a new group of cases is measured")
    if rule.expansion == "now_grouped":
        return say("this measure is now also taken group by group")
    if rule.outcome == "new":
        return say("this rule is new")
    kind = int if rule.field == "samples" else float
    before, after = (say("not set") if v is None else kind(v) for v in (rule.before, rule.after))
    return say("{field} went from {before} to {after}", field=_FIELDS[rule.field], before=before, after=after)
