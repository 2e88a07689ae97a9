"""A marker in every string that the owner controls, through a real run, and all that the house can get."""

import io
import subprocess
from itertools import count

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from digline.store.base.layout import StoredSuite
from digline.store.name_table import minting
from digline.store.runs.documents import RUNS
from tests.support.builders import DIGLINE, serving
from tests.support.marked import NOTE, RECEIPT, keep_marked, talk_marked
from tests.support.site import PASSWORD, Person, text_of
from tests.support.who_may import RULES

# The numbers are the ways by which text gets into a document that was only redacted.
SUITE = """
import os
from dataclasses import dataclass, replace
from pathlib import Path
from digline.core import Accuracy, Contains, Disclosure, NotContains, ToolsCalled
from digline.run import Case, Response, Suite

M, STAGE = os.environ["MARKER"], os.environ["STAGE"]
Path(prompt := f"{os.environ['STEM']}.md").write_text(f"{M} {STAGE}")

@dataclass(frozen=True)
class Copying(Contains):
    def __call__(self, inputs):
        verdict = super().__call__(inputs)
        number = int.from_bytes(os.environ["STEM"].encode())
        metadata = {"length": number, "claims_total": number, M: 1, "said": M}  # 2 and 3
        # EDITION
        name = f"{M} renamed" if "odd" in inputs.output else self.name  # 4
        return replace(verdict, reason=M, score=replace(verdict.score, name=name, metadata=metadata))

def target(case):
    if STAGE == "broken" and case.group.endswith("b"):
        raise OSError(M)
    word = {"good": "yes", "worse": "no", "broken": "odd"}[STAGE]
    calls = {"tools": [M], "tool_calls": [{"tool": M, "arguments": {M: M}}]}
    return Response(f"{word} {M}", input=M, metadata=calls)

target.config = {"provider": M, "model": M + STAGE, "base_url": M, M: M}  # 6
suite = Suite(
    "acme", "test", os.environ["NAME"],
    [Copying("yes", name=f"{M} check", threshold=0.9 if STAGE == "worse" else 1), ToolsCalled([M])]
    + [NotContains(f"{M} {STAGE}", name=f"{M} redefined")],
    [Case(M + n, {M: M + STAGE}, M, metadata={M: M}, label="positive", group=M + n) for n in "ab"]  # 1
    + [Case(M + ("lost" if STAGE == "good" else "LOST"), label="positive", group=M + "a")]
    + [Case(M, suspended=M, label="negative")],
    run_assertions=[Accuracy(f"{M} check", threshold=0.5, tolerance=0, by_group=True, name=f"{M} measure")],
    disclosure=Disclosure({"called", "said", M}, {"who"}, artifacts=True),  # 5
    artifacts=[prompt], pinned=[prompt], record_responses=True, samples=2, min_agreement="2/2",
)
"""
stems = st.from_regex(r"Qz[a-z]{8}", fullmatch=True)
dressings = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=6)


def test_no_marker_reaches_the_house(cli, tmp_path, monkeypatch):
    (tmp_path / "house").mkdir()
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD))
    cli("user", "add", "house", "--role", "house", "--tenant", "acme", "--password-stdin")
    monkeypatch.setenv("DIGLINE_TOKEN", secret := cli("token", "create", "--tenant", "acme").out.strip())
    names, planted = (f"suite-{n}" for n in count()), []

    @settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
    @given(stems, dressings)
    @example("QzShapedLikeARealTokeA", "")
    def holds(stem, dressing):
        name, marker, keys = next(names), stem + dressing, []
        for stage in ("good", "worse", "broken"):
            for variable, value in {"NAME": name, "STEM": stem, "MARKER": marker, "STAGE": stage}.items():
                monkeypatch.setenv(variable, value)
            (tmp_path / "suite.py").write_text(SUITE.replace("# EDITION", repr(stage)))
            monkeypatch.setenv("LOGNAME", stem)
            keys.append(cli("run", "--meta", f"who={marker}", "--label", stem).out.strip())
            if stage == "good":
                cli("promote", "--run", "latest", "--replacing", "none", "--reason", marker)
        cli("register", "--run", keys[1], "--disposition", "rejected", "--reason", marker)
        stored = StoredSuite(tmp_path, "acme", name)
        keep_marked(stored, keys[1], marker)
        talk_marked(stored, keys[1], marker + "a", marker)
        number = str(int.from_bytes(stem.encode()))
        redacted = cli("report", "--run", keys[1], "--redacted", "--locale", "en", expect=1).out
        assert stem in redacted and number in RUNS.file(stored, keys[1]).read_text()

        with minting(stored) as mint:
            token = mint("case", marker + "a")
        got = "".join([*commands(name, keys), *replies(name, keys, token)])
        assert all(
            caution in got for caution in ("rules_loosened", "cases_lost", "cases_edited", "code_changed")
        )
        # The failures become known ones, the other runs become earlier ones, and an attempt is refused.
        accepting = ("--accepting-pin", f"{stem}.md", "--accepting-rules", keys[1][-16:], "--name", name)
        cli("promote", "--run", keys[1], "--replacing", keys[0], "--reason", marker, *accepting)
        (tmp_path / "suite.py").write_text(f"raise OSError({marker!r})")
        assert stem in cli("run", "--tenant", "acme", "--name", name, expect=64).err
        got += "".join(replies(name, [*keys, keys[0], "latest"], token))
        assert "Known failures" in got and "could not be loaded" in got
        assert "2 cases, version 2" in got and "Agrees on 0 of 1 answer." in got
        assert token in got and stem.lower() not in got.lower() and number not in got
        planted.append(stem)

    def commands(name, keys):
        here, pull = ("--root", "house"), ("pull", "--from", url, "--tenant", "acme", "--name", name)
        done = [cli(*pull, *here), cli("project"), cli("project", "--run", keys[1])]
        done += [cli("threads", *pull[1:], *flags) for flags in ((), ("--json",))]
        for key, code in zip(keys[1:], (1, 2), strict=True):
            done.append(cli(*pull, "--run", key, "--out", "house/run.json"))
            files = ("--junit", "house/gate.xml", "--markdown", "house/gate.md")
            for flags in (files, ("--json", "full"), ("--gate", "evidence", "--locale", "it")):
                done.append(cli("gate", "house/run.json", *here, *flags, expect=code))
            yield from (path.read_text() for path in (tmp_path / "house").rglob("*") if path.is_file())
        yield from (each.out + each.err for each in done)

    def replies(name, keys, token):
        templates = [path for method, path in RULES if method == "GET"]
        values = {"tenant": "acme", "suite": name, "ticket": "x", "token": token, "number": 1, "request": "x"}
        for path in {
            template.format(key=key, note=NOTE, receipt=RECEIPT, **values)
            for template in templates
            for key in keys[1:]
        }:
            query = {"detail": "full", "run": keys[1], "left": keys[0], "right": keys[2], "view": "names"}
            reply = house.get(path, params=query, headers={"Authorization": f"Bearer {secret}"})
            assert reply.status_code < 500
            yield f"{reply.headers}{text_of(reply)}"

    with (
        serving(DIGLINE, "serve", "--port", 0, log=(log := []), stderr=subprocess.STDOUT) as (url, _),
        Person(base_url=url) as house,
    ):
        house.submit("/login", username="house", password=PASSWORD)
        holds()
    logged = "".join(log)
    assert "/cases/" in logged and not any(stem in logged for stem in planted)
