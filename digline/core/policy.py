"""The owner's choices about a suite: how it is judged, and who may have it run. Each is declared once."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from digline.core.limits import as_percent
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import Refusal
from digline.core.settings import Number, OneOf, Option, Settings, setting

Gate = Literal["rules", "evidence"]
Permission = Literal["ask", "auto", "off"]
HouseSees = Literal["findings", "counts", "tokens"]
S = TypeVar("S", bound=Settings)


def _false_alarms(policy: "Policy") -> Phrase:
    rate = as_percent(policy.false_alarms)
    if policy.gate == "evidence":
        return say("It may stop an unchanged application in up to {rate}% of runs.", rate=rate)
    return say("The rate of false alarms, {rate}%, stops no run under the rules.", rate=rate)


def _most_calls(policy: "Policy") -> Phrase:
    if policy.gate == "rules":
        return say("No case is asked again.")
    return say_n(
        "A run makes at most {n} call for each case on average, or 400 in all.",
        "A run makes at most {n} calls for each case on average, or 400 in all.",
        policy.most_calls,
    )


def _may_lose(policy: "Policy") -> Phrase:
    if (share := as_percent(policy.may_lose)) == 0:
        return say("A run must try every case of the baseline.")
    return say("A run may leave untried one case, or up to {share}% of the baseline's.", share=share)


@dataclass(frozen=True)
class Policy(Settings):
    """How a suite is judged. It may be committed, the house is told it, and one call may override it."""

    gate: Gate = setting(
        "evidence",
        OneOf(
            called=say("the gate"),
            help="Ask again when in doubt, or go check by check.",
            label=say("What makes a run count as worse?"),
            options={
                "rules": Option(
                    say("The rules"),
                    say(
                        "Any check that got worse stops the run. Choose this if the application always gives "
                        "the same answer to the same question."
                    ),
                    say("The rules decide: any check that got worse stops the run."),
                    say("the rules"),
                ),
                "evidence": Option(
                    say("The evidence gate"),
                    say(
                        "Cases that fail are asked again, and only a fall that chance cannot explain stops "
                        "the run. This is the usual choice. A small fall can go unnoticed."
                    ),
                    say("The evidence gate decides: only a fall that chance cannot explain stops the run."),
                    say("the evidence gate"),
                ),
            },
        ),
    )
    false_alarms: float = setting(
        0.02,
        Number(
            called=say("the rate of false alarms"),
            help="The evidence gate's rate of false alarms, such as 0.02.",
            label=say("False alarms, in percent"),
            hint=say(
                "Only for the evidence gate: how often it may stop an application that did not "
                "change. A lower figure also misses more small falls. The usual one is 2."
            ),
            sentence=_false_alarms,
            least=0.000001,
            most=0.5,
            share=True,
        ),
    )
    may_lose: float = setting(
        0.1,
        Number(
            called=say("the share of cases that may be lost"),
            help="The share of the baseline's cases that may go untried.",
            label=say("Cases that may be lost, in percent"),
            hint=say(
                "A case is lost when the baseline scored it and a run did not try it. A run that "
                "loses more than this cannot pass. One case is always allowed, unless you write 0. "
                "The usual figure is 10."
            ),
            sentence=_may_lose,
            least=0,
            most=1,
            share=True,
        ),
    )
    most_calls: int = setting(
        4,
        Number(
            called=say("the most calls for each case"),
            help="The most calls for each case, on average, when the evidence gate asks again.",
            label=say("Calls for each case, at most"),
            hint=say(
                "Only for the evidence gate, which asks again when it is in doubt. A run usually takes "
                "little more than one call for each case, and may always take 400 in all. "
                "The usual figure is 4."
            ),
            sentence=_most_calls,
            least=1,
            most=100,
        ),
    )


@dataclass(frozen=True)
class RequestPolicy(Settings):
    """The rules about requests. They are never committed, so that no checkout can bring laxer ones."""

    requests: Permission = setting(
        "ask",
        OneOf(
            called=say("the rule for requests"),
            help="Whether the house's requests need an owner's permission.",
            label=say("May the software house have its code run?"),
            options={
                "ask": Option(
                    say("Ask first"),
                    say("An owner sees each change, and allows or declines it."),
                    say("An owner allows or declines each request of the software house."),
                ),
                "auto": Option(
                    say("Without asking"),
                    say(
                        "Nobody looks at the code before it is given the cases, and requests that are waiting"
                        " now run too. Choose with care what the house sees, below."
                    ),
                    say("The software house's requests run without asking."),
                ),
                "off": Option(
                    say("No"),
                    say("Its requests are refused. Owners and editors can still start a run."),
                    say("The software house cannot request runs."),
                ),
            },
        ),
    )
    daily_limit: int = setting(
        50,
        Number(
            called=say("the daily limit of requests"),
            help="How many of the house's requests are run in a day.",
            label=say("Requests in a day"),
            hint=say(
                "Each run costs money, and tells the house something. Past this number in 24 hours, "
                "its requests are refused. The usual figure is 50."
            ),
            sentence=lambda policy: say_n(
                "Up to {n} of its requests is run in a day.",
                "Up to {n} of its requests are run in a day.",
                policy.daily_limit,
            ),
            least=0,
            most=100_000,
        ),
    )
    house_sees: HouseSees = setting(
        "findings",
        OneOf(
            called=say("what the software house sees"),
            help="The counts and the worst cases' tokens, only the counts, or every score.",
            label=say("What does the software house see of a run?"),
            options={
                "findings": Option(
                    say("The counts, and which cases got worse"),
                    say(
                        "The house gets the tokens of up to 20 cases that got worse, and the checks that "
                        "they fail. Fixed words tell it what went wrong. This is the usual choice."
                    ),
                    say("The software house sees a run's counts, and the tokens of up to 20 worse cases."),
                    called=say("the counts, and which cases got worse"),
                ),
                "counts": Option(
                    say("Only the state and the counts"),
                    say("The house learns that something got worse, and has to ask you what."),
                    say("The software house sees only a run's state and counts, unless it is the baseline."),
                    called=say("only the state and the counts"),
                ),
                "tokens": Option(
                    say("Each case's scores, under a token"),
                    say("This tells the house most about what to fix."),
                    say("The software house sees each case's scores, under a token."),
                    called=say("each case's scores, under a token"),
                    risk=say("Code that is written to leak can carry all the cases out in these scores."),
                ),
            },
        ),
    )


class Overrides(dict[str, Any]):
    """Settings that are asked for in place of the owner's. One that is None is left to the owner."""

    def __init__(self, **asked: object) -> None:
        super().__init__({name: value for name, value in asked.items() if value is not None})

    def applied_to(self, settings: S) -> S:
        return replace(settings, **self)

    def for_one_call(self, policy: Policy) -> Policy:
        """A rate that could change nothing is a slip, and is refused."""
        if (chosen := self.applied_to(policy)).gate != "evidence" and "false_alarms" in self:
            raise Refusal(
                say("Only the evidence gate has a rate of false alarms."),
                say("Choose that gate, or leave the rate out."),
            )
        return chosen


DEFAULT_POLICY, NO_OVERRIDES = Policy(), Overrides()
SETTINGS = Policy.declared() | RequestPolicy.declared()
