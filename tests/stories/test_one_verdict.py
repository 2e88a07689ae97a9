"""Each verdict, through every surface that gives one."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from digline.host.suites.checkout import SuiteOptions
from digline.mcp.child_process import answer
from digline.mcp.handlers import ServerOptions
from tests.support import editable as edits

CAUTION, UNJUDGED = "Not worse, with 1 caution", "Could not be judged"
LOOSENED = ("Not worse, but the rules were loosened", "1 rule is looser than the approved one.")
REDEFINED = ("Not worse, but the rules were redefined", "1 rule was redefined, and may be stricter or looser")
ONE_LOST = "1 of the baseline's 20 cases was not tried."
MOST_LOST = "19 of the baseline's 20 cases were not tried."
# The edits, the policy; then the exit code, state, cautions, title and sentence.
VERDICTS = {
    "green": ((), (), 0, "not_worse", [], "Not worse", "No case got worse."),
    "loosened": ([edits.LOOSENED], (), 0, "loosened", ["rules_loosened"], *LOOSENED),
    "redefined": ([edits.REDEFINED], (), 0, "loosened", ["rules_loosened"], *REDEFINED),
    "one lost": ([edits.ONE_LOST], (), 0, "not_worse", ["cases_lost"], CAUTION, ONE_LOST),
    "edited": ([edits.EDITED], (), 0, "not_worse", ["cases_edited"], CAUTION, "1 case was edited"),
    "rewritten": ([edits.REWRITTEN], (), 0, "not_worse", ["code_changed"], CAUTION, "The code of a check"),
    "elsewhere": (
        [edits.ELSEWHERE],
        (),
        0,
        "not_worse",
        ["other_environment"],
        CAUTION,
        "This run was made in another",
    ),
    "worse": ([edits.WORSE], (), 1, "worse", [], "Worse", "1 of 20 cases got worse."),
    "worse and lost": (
        [edits.WORSE, edits.ONE_LOST],
        (),
        1,
        "worse",
        ["cases_lost"],
        "Worse",
        "1 of 19 cases got worse.",
    ),
    "most lost": ([edits.MOST_LOST], (), 2, "unjudged", [], UNJUDGED, MOST_LOST),
    "none may be lost": ([edits.ONE_LOST], ("--may-lose", 0), 2, "unjudged", [], UNJUDGED, ONE_LOST),
    "all may be lost": (
        [edits.MOST_LOST],
        ("--may-lose", 1),
        0,
        "not_worse",
        ["cases_lost"],
        CAUTION,
        MOST_LOST,
    ),
    "not judged": ([edits.BROKEN], (), 2, "unjudged", [], UNJUDGED, "1 of 20 cases could not be judged."),
}


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


@pytest.mark.parametrize("name", VERDICTS)
def test_every_surface_agrees(cli, editable, tmp_path, monkeypatch, name):
    changes, policy, code, state, cautions, title, sentence = VERDICTS[name]
    key, server = editable.run(*changes), editable.serve()
    cli("policy", *policy)
    monkeypatch.setenv("DIGLINE_TOKEN", secret := cli("token", "create", "--tenant", "acme").out.strip())
    pipeline = server.stranger(headers={"Authorization": f"Bearer {secret}"})
    (tmp_path / "house").mkdir()
    pull = ("pull", "--root", "house", "--from", server.url, "--tenant", "acme", "--name", "support")
    cli(*pull)
    cli(*pull, "--run", "latest", "--out", "run.json")

    def tool(called, projected, **arguments):
        served = ServerOptions(SuiteOptions(tmp_path, tmp_path), None, projected)
        return answer(served, called, arguments)

    gates = [("compare",), ("gate", "run.json", "--root", "house")]
    documents = [
        *(json.loads(cli(*each, "--json", expect=code).out) for each in [*gates, ("explain",)]),
        json.loads(cli("list", "--json").out)["runs"][0],
        pipeline.get(f"/api/v1{editable.address}/runs/latest/gate").json(),
        pipeline.get(f"/api/v1{editable.address}/runs").json()["runs"][0],
        *(tool("compare", projected, run="latest", gate=None) for projected in (False, True)),
        *(tool("explain", projected, run="latest") for projected in (False, True)),
    ]
    assert [(d["exit_code"], d["state"], d["cautions"]) for d in documents] == [(code, state, cautions)] * 10

    texts = [cli("list").out, cli("explain", expect=code).out]
    texts.append(tool("list_runs", True, count=1, skip=0)["runs"][0]["sentence"])
    for gate in gates:
        texts.append(cli(*gate, "--junit", "out.xml", "--markdown", "out.md", expect=code).out)
        test = ElementTree.parse("out.xml").find(".//testcase[@name='verdict']")
        assert [each.tag for each in test if each.tag != "system-out"] == [[], ["failure"], ["error"]][code]
        texts += [" ".join(test.itertext()), Path("out.md").read_text()]
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "digline.pytest_plugin", "--digline-suite", "suite.py"],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "300"},
        capture_output=True,
        text=True,
    )
    assert tested.returncode == min(code, 1), tested.stdout
    for text in (*texts, tested.stdout):
        assert f"{title}. {sentence}" in text

    pages = [cli("report", "--locale", "en", expect=code).out]
    for role in ("owner", "house"):
        person = server.person(role)
        pages += [person.get(path).text for path in ("/", editable.address, f"{editable.address}/runs/{key}")]
    for page in pages:
        tone, said = re.search(
            r'tone-(\w+)"[^>]*>\s*(?:<div class="padded verdict">\s*)?<span class="emblem">(.*)', page, re.S
        ).groups()
        assert words_of(said).startswith(f"{title} {sentence}")
        assert tone == ("loosened" if cautions and not code else state)
