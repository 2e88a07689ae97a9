"""Both gates, and the files that they write."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from digline.core.gate.judgement import Judgement
from digline.core.identity import digest
from digline.core.phrases import say
from digline.core.policy import Overrides
from digline.report.gate.checklist import rows
from digline.report.gate.markdown import render_markdown
from digline.report.gate.summary import GateSummary
from digline.report.language import language
from digline.report.visible import visible
from tests.support.builders import Table, run_of, verdict
from tests.support.noisy import HOSTILE

FILES = ("--junit", "out/junit.xml", "--markdown", "out/gate.md")


def junit():
    """Each test's name and outcome. The totals must agree with them."""
    root = ElementTree.parse("out/junit.xml").getroot()
    tests = list(root.iter("testcase"))
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        assert int(root.get(total)) == len(list(root.iter(tag)))
    assert int(root.get("skipped")) == int(root[0].get("skipped")) == len(list(root.iter("skipped")))
    assert all(float(element.get("time")) == 0 for element in (root, root[0], *tests))
    return {(t.get("classname").rpartition(".")[2], t.get("name")): t[0].tag if len(t) else "" for t in tests}


def markdown():
    return Path("out/gate.md").read_text("utf-8")


def test_a_rerun_fails_the_rules_and_passes_the_evidence(cli, rerun):
    rerun(1)
    assert (
        not {"gate", "evidence"}
        & json.loads(cli("compare", "--gate", "rules", "--json", expect=1).out).keys()
    )
    out = cli("compare", *FILES).out
    assert out.startswith("Not worse.") and "would have caught" in out and "person-" not in out
    assert not {"failure", "error"} & set(junit().values()) and markdown().startswith("## Not worse.")
    told = json.loads(cli("compare", "--gate", "evidence", "--json").out)
    assert (told["exit_code"], told["rules_exit_code"], told["worse"], told["state"]) == (
        0,
        1,
        False,
        "not_worse",
    )


def test_a_real_fall_is_told_with_its_size_and_its_cases(cli, rerun):
    rerun(1, SKILL=0.3)
    out = cli("compare", "--gate", "evidence", *FILES, expect=1).out
    assert "More cases did worse" in out and "of the time before" in out and "person-" in out
    assert junit()["evidence", "agrees"] == junit()["gate", "verdict"] == "failure"
    brief, full = (
        cli("compare", "--gate", "evidence", "--json", d, expect=1).out for d in ("headline", "full")
    )
    assert "person-" not in brief and json.loads(full)["evidence"]["falls"][0]["cases"] == 16


@pytest.mark.parametrize("gate", ["rules", "evidence"])
def test_what_could_not_be_judged_is_an_error_and_gives_no_reason(cli, rerun, gate):
    rerun(0, SKILL=1, RAISE="person-3")
    cli("compare", "--gate", gate, *FILES, expect=2)
    assert junit()["gate", "verdict"] == junit()["cases", "person-3: agrees"] == "error"
    assert markdown().startswith("## Could not be judged.")
    written = markdown() + Path("out/junit.xml").read_text("utf-8")
    assert "private detail" not in written and "the answer" not in written


@pytest.mark.parametrize("gate", ["rules", "evidence"])
def test_a_loosened_rule_is_on_every_surface(cli, rerun, gate):
    out = cli("compare", "--run", rerun(0, THRESHOLD=0.1), "--gate", gate, *FILES).out
    assert junit()["rules", "agrees threshold"] == "skipped"
    for text in (out, markdown(), Path("out/junit.xml").read_text("utf-8")):
        assert "the rules were loosened" in text and "0.500000 to 0.100000 (loosened)" in text


def test_a_name_stays_text(cli, rerun):
    rerun(1, SKILL=0)
    cli("compare", *FILES, expect=1)
    assert junit()["cases", f"{visible(HOSTILE)}: agrees"] == "failure"
    inline = [child for token in MarkdownIt().parse(markdown()) for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.type for child in inline if visible(HOSTILE) in child.content] == ["code_inline"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--run", "nope"),
        ("--gate", "rules", "--false-alarms", "0.01"),
        ("--gate", "evidence", "--false-alarms", "5"),
        ("--gate", "evidence", "--false-alarms", "nan"),
        ("--store", "elsewhere"),
    ],
)
def test_a_refusal_leaves_no_green_file_behind(cli, rerun, flags):
    cli("compare", *FILES)
    cli("compare", *FILES, *flags, expect=64)
    assert junit() == {("gate", "verdict"): "error"} and "without a verdict" in markdown()


@pytest.mark.parametrize(
    "flags",
    [("--junit", ".digline/new/x"), ("--markdown", "suite.py/x"), ("--junit", "x", "--markdown", "./x")],
)
def test_a_file_that_cannot_be_written_is_refused(cli, rerun, flags):
    cli("compare", *flags, expect=64)
    assert not Path(".digline/new").exists()


def test_a_run_with_no_fall_in_sight_does_not_import_numpy(rerun):
    script = "import sys, digline.cli.entry as e; sys.exit(e.invoke(['compare']) or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_projection_takes_labels_and_a_note():
    judgement = Judgement.of(run_of(verdict(0, threshold=0.1)), run_of(verdict(1))).projected(Table())
    outline = GateSummary(
        judgement.under(Overrides(gate="evidence")), {digest("check"): "politeness"}, [say("The end.")]
    )
    text = render_markdown(language("en"), outline.opening, outline.sections, outline.closing)
    assert text.count("politeness") == 2 and text.endswith("The end.\n") and "`c0" not in text
    assert all("politeness" in row.name for row in rows(outline) if row.part != "gate")


@pytest.mark.parametrize("slip", [("--gate", "evidnce"), ("--locale", "fr"), ("--root", "nowhere")])
def test_a_bad_flag_leaves_no_earlier_pass_standing(cli, approved, tmp_path, slip):
    files = ("--junit", "r.xml", "--markdown", "r.md")
    cli("compare", *files)
    cli("compare", *slip, *files, expect=64)
    assert all("without a verdict" in (tmp_path / name).read_text() for name in ("r.xml", "r.md"))


def test_a_result_is_never_written_over_the_suite(cli, approved, tmp_path):
    suite = (tmp_path / "suite.py").read_text()
    cli("compare", "--junit", "suite.py", expect=64)
    assert (tmp_path / "suite.py").read_text() == suite


@pytest.mark.parametrize("recorded", [False, True])
def test_a_finding_that_lacks_the_answers_says_how_to_have_them(cli, monkeypatch, recorded):
    Path("suite.py").write_text(
        "import os\nfrom digline.core import Equals\nfrom digline.run import Case, Response, Suite\n"
        "def target(case): return Response(os.environ['ANSWER'])\n"
        "suite = Suite('a', 'b', 'c', [Equals()], [Case('d', expected='It is open on every day')], "
        f"record_responses={recorded})"
    )
    monkeypatch.setenv("ANSWER", "It is open on every day")
    cli("run"), cli("promote", "--run", "latest", "--replacing", "none")
    monkeypatch.setenv("ANSWER", "It is shut on every day")
    told = cli("run", "--compare", expect=1)
    assert ("record_responses=True" in told.out + told.err) is not recorded
