"""An application whose every answer is known beforehand, through the real loop and the real verdict."""

from collections import Counter
from random import Random

from digline.core import Contains
from digline.core.gate.judgement import Judgement
from digline.core.policy import DEFAULT_POLICY
from digline.run import Case, Response
from digline.run.execution import assemble
from digline.run.extending import extended, going_on, scores_of
from digline.run.gates import steps_for
from digline.run.loop import measure
from digline.run.system_under_test import Files
from tests.support.builders import day, suite_of

RIGHT = Contains("yes", name="right")


def cases_of(count, group_size=20, **fields):
    return [Case(f"c{n}", {"n": n}, group=f"g{n // group_size}", **fields) for n in range(count)]


def scripted(**scripts):
    """`c3="nny"` is wrong twice, and then right for good. `!` raises. Any other case is always right."""

    def answer(case, call):
        letter = (script := scripts.get(case.id, "y"))[min(call, len(script) - 1)]
        if letter == "!":
            raise OSError("no answer")
        return "yes" if letter == "y" else "no"

    return answer


def by_chance(rate, seed):
    """A case's nth answer depends on nothing but the seed. `rate` takes the case's number."""
    return lambda case, call: (
        "yes" if Random(f"{seed} {case.id} {call}").random() < rate(case.vars["n"]) else "no"
    )


class Trial:
    """Approves `before`, with its record unless that is to be `thin`."""

    def __init__(self, cases, before=None, checks=(RIGHT,), *, thin=False, **fields):
        self.suite, self.calls = suite_of(list(checks), cases, **fields), Counter()
        steps = self.steps(before or scripted(), None)
        self.baseline = assemble(self.suite, measure(self.suite, *steps), Files({}, ()), created_at=day(1))
        if not thin:
            recording = going_on(steps, self.suite, self.baseline, to_record=True)
            scores = measure(self.suite, *recording, scores=scores_of(self.baseline))
            self.baseline = extended(self.baseline, scores)

    def steps(self, answer, baseline, policy=DEFAULT_POLICY):
        def target(case):
            self.calls[case.id] += 1
            given = answer(case, self.calls[case.id] - 1)
            return given if isinstance(given, Response) else Response(given)

        return steps_for(self.suite, target, policy, baseline)

    def run(self, answer, policy=DEFAULT_POLICY, **options):
        self.calls.clear()
        return self.judge(measure(self.suite, *self.steps(answer, self.baseline, policy), **options), policy)

    def judge(self, scores, policy=DEFAULT_POLICY):
        run = assemble(self.suite, scores, Files({}, ()), created_at=day(2))
        return Judgement.of(run, self.baseline, policy)
