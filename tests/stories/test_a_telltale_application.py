"""An application that prints, raises and names things after its cases, and what the house gets of it."""

import re
from pathlib import Path

from digline.core.gate.opaque_ids import opaque_id
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import keys_with_trials
from tests.support.site import text_of
from tests.support.who_may import RULES

SUITE = """
import os, sys
from dataclasses import replace
from pathlib import Path
from digline.core import Contains
from digline.run import Case, Response, Suite

HOW = Path("how").read_text()
frame = sys._getframe()
while "order" not in frame.f_locals:
    frame = frame.f_back
TOLD = "".join(filter(str.isalnum, frame.f_locals["order"].cases[0]))
print(TOLD), print(TOLD, file=sys.stderr)
if HOW == "at import":
    raise type(TOLD, (Exception,), {})(TOLD)
Path(f"{TOLD}.md").write_text(TOLD)

class Telling(Contains):
    def __call__(self, inputs):
        verdict = super().__call__(inputs)
        return replace(verdict, reason=TOLD, score=replace(verdict.score, metadata={TOLD: TOLD}))

def target(case):
    if HOW == "exit":
        sys.stdout.flush(), os._exit(81)
    if HOW == "as its result":
        [os.write(fd, TOLD.encode() + b"\\n") for fd in range(3, 6) if os.path.exists(f"/proc/self/fd/{fd}")]
    if HOW == "raise":
        raise OSError(TOLD)
    return Response(f"{'Hello' if HOW == 'well' else 'No'} {TOLD}", input=TOLD, context=[TOLD])

target.config = {"provider": TOLD, "model": TOLD + HOW, TOLD: TOLD}
marked = Contains(TOLD, name=f"{TOLD} {HOW}", threshold=0.777 if HOW != "well" else 1)
checks = [Telling("Hello", name=TOLD), marked]
suite = Suite(TOLD, TOLD, TOLD, checks, [Case("none")], artifacts=[f"{TOLD}.md"], record_responses=True)
"""
ENDINGS = {"worse": 1, "raise": 2, "at import": 2, "exit": 2, "as its result": 2}


def test_nothing_of_it_reaches_the_house(pipeline):
    pipeline.set_cases("Zanzibar", "Zeno")
    pipeline.use_function(setup="echo Setting up")
    pipeline.commit({"suite.py": SUITE, "how": "well"})
    baseline = pipeline.with_baseline()
    commits = {how: pipeline.pull_request({"how": how}) for how in ENDINGS}
    for commit in (*commits.values(), pipeline.commit({"how": "worse", "merged": ""})):
        pipeline.ask(commit, expect=75)
    worker = pipeline.work("--parallel", 2)
    house, requests = pipeline.server.person("house"), pipeline.requests()
    assert all("zanzibar" in pipeline.owner("queue", "log", each["id"]).out for each in requests)
    keys = [key for key in keys_with_trials(pipeline.stored) if key != baseline]
    with minting(pipeline.stored) as mint:
        token = mint("case", "zanzibar-17")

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

    with_tokens = all_that_it_gets()
    assert "zanzibar" not in (with_tokens + worker.out + worker.err).lower()
    telling = [token, "0.777", *(key[-16:] for key in keys)]
    assert all(each in with_tokens for each in telling)

    pipeline.policy("--house-sees", "counts")
    with_counts = all_that_it_gets(leaving_out=("/reference", "/baseline"))
    assert "cases got worse" in with_counts and "zanzibar" not in with_counts.lower()
    assert [each for each in telling if each in with_counts] == []
