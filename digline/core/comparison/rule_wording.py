"""A rule that moved, in words. It is in the core because `diff` refuses with them."""

from digline.core.comparison.rules import MovedRule, Redefinition
from digline.core.phrases import Phrase, say

_FIELDS = {
    "threshold": say("the pass mark"),
    "tolerance": say("the allowed fall"),
    "floor_standard_errors": say("the noise allowance"),
    "samples": say("the number of attempts"),
}
_DIRECTIONS = {"loosened": say("loosened"), "tightened": say("tightened")}


def rule_sentence(rule: MovedRule) -> Phrase:
    """The rule's name, what moved, and in which direction."""
    if not rule.direction:
        return say("{rule}: {change}", rule=rule.rule, change=rule_change(rule))
    direction = _DIRECTIONS[rule.direction]
    return say(
        "{rule}: {change} ({direction})", rule=rule.rule, change=rule_change(rule), direction=direction
    )


def rule_change(rule: MovedRule) -> Phrase:
    if isinstance(rule, Redefinition):
        return _redefined(rule)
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


def _redefined(rule: Redefinition) -> Phrase:
    moved = [
        say(
            "{field} went from {before} to {after}",
            field=name,
            before=before or say("not set"),
            after=after or say("not set"),
        )
        for name, before, after in rule.settings
    ]
    if not moved:
        return say("this rule was redefined, so it has nothing to be compared with")
    return say("this rule was redefined, so it has nothing to be compared with: {changes}", changes=moved)
