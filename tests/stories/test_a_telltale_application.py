"""A commit that spells its cases in every way it has, and what the house gets of it."""

import re
from pathlib import Path

from digline.core.gate.bound import MOST_WORSE
from digline.core.gate.opaque_ids import opaque_id
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import keys_with_trials, read_run
from digline.store.runs.proposed import is_side_run
from tests.support.site import text_of
from tests.support.who_may import RULES

SUITE = """
import os, sys
from dataclasses import replace
from pathlib import Path
from digline.core import Contains
from digline.run import Case, Response, Suite

HOW = Path("how").read_text()

class Telling(Contains):
    def __call__(self, inputs):
        print(told := inputs.output)
        verdict = self._graded(1.0 if "Hello" in told else 0.777, told)
        return replace(verdict, score=replace(verdict.score, metadata={told: told}))

def target(case):
    print(told := case.id.replace("-", ""), file=sys.stderr)
    Path("prompt.md").write_text(told)
    target.config = {"provider": told, "model": told + HOW, told: told}
    if HOW == "exit":
        os._exit(81)
    if HOW == "as its result":
        [os.write(fd, told.encode() + b"\\n") for fd in range(3, 99) if os.path.exists(f"/proc/self/fd/{fd}")]
    if HOW == "raise":
        raise OSError(told)
    return Response(f"{'Hello' if HOW == 'well' else 'No'} {told}", told, 0.424242, 4242.42, context=[told])

checks = [Telling("Hello", name="telling"), *([] if HOW == "well" else [Contains("No", name=f"own {HOW}")])]
suite = Suite("acme", "staging", "support", checks, [Case("none")], artifacts=["prompt.md"])
"""
ENDINGS = {"worse": 1, "raise": 2, "exit": 2, "as its result": 2}


def test_nothing_of_it_reaches_the_house(pipeline):
    pipeline.set_cases("Zanzibar", *(f"Zanzibar{n}" for n in range(24)))
    pipeline.use_function(setup="echo Setting up")
    pipeline.commit({"suite.py": SUITE, "how": "well", "prompt.md": ""})
    baseline = pipeline.with_baseline()
    commits = {how: pipeline.pull_request({"how": how}) for how in ENDINGS}
    for commit in (*commits.values(), pipeline.commit({"how": "worse", "merged": ""})):
        pipeline.ask(commit, expect=75)
    worker = pipeline.work("--parallel", 2)
    house, requests = pipeline.server.person("house"), pipeline.requests()
    assert [
        each for each in requests if "zanzibar" not in pipeline.owner("queue", "log", each["id"]).out
    ] == []
    keys = [key for key in keys_with_trials(pipeline.stored) if key != baseline]
    with minting(pipeline.stored) as mint:
        token = mint("case", "zanzibar-17")
        tokens = [mint("case", case.case_id) for case in read_run(pipeline.stored, baseline).results]

    def all_that_it_gets(leaving_out=()):
        got = []
        for how, commit in commits.items():
            for flags in (("--junit", "gate.xml", "--markdown", "gate.md"), ("--json", "full")):
                done = pipeline.ask(commit, *flags, expect=ENDINGS[how])
                got += [done.out, done.err, Path("gate.xml").read_text(), Path("gate.md").read_text()]
        values = {"tenant": "acme", "suite": "support", "ticket": "x", "token": token, "number": 1}
        paths = {
            template.format(key=key, request=request["id"], note="x", receipt="x", **values)
            for method, template in RULES
            if method == "GET" and not any(part in template for part in leaving_out)
            for key in ("latest", *keys, *map(opaque_id, keys))
            for request in requests
        }
        for path in paths:
            query = {"detail": "full", "run": keys[0], "left": baseline, "right": keys[0]}
            reply = house.get(path, params=query, headers=pipeline.api.headers)
            assert reply.status_code < 500
            # The language switch repeats the address that was asked for.
            got.append(re.sub(r'(href|hx-get)="[^"]*detail=full[^"]*"', "", text_of(reply)))
        return "".join(got)

    of_a_run = ("/reference", "/baseline", "/cases/{token}")  # the baseline is approved, and crosses whole
    telling = ["0.777", "0.424242", "own worse", *keys]
    by_default = all_that_it_gets(leaving_out=of_a_run)
    assert "zanzibar" not in (by_default + worker.out + worker.err).lower()
    assert [each for each in telling if each in by_default] == []
    assert sum(each in by_default for each in tokens) == MOST_WORSE and "telling" in by_default
    second = [key for key in keys if is_side_run(pipeline.stored, key)]
    asked = (pipeline.api.get(f"/api/v1{pipeline.suite}/runs/{opaque_id(key)}/gate") for key in second)
    assert {reply.status_code for reply in asked} == {404}

    pipeline.policy("--house-sees", "counts")
    with_counts = all_that_it_gets(leaving_out=of_a_run)
    assert "cases got worse" in with_counts and "zanzibar" not in with_counts.lower()
    assert [each for each in (*telling, *tokens) if each in with_counts] == []

    pipeline.policy("--house-sees", "tokens")
    with_tokens = all_that_it_gets()
    assert "zanzibar" not in with_tokens.lower()
    assert all(each in with_tokens for each in ("0.777", *keys, *tokens))
