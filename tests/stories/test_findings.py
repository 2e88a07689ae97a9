"""The owner reads what went wrong, and the house is told it in fixed words."""

import json
import re

import pytest

from tests.releases.reading import words
from tests.support.marked import MARKER
from tests.support.pipeline import function_that

# Of thirty people, the six with the longest questions lose the end of their answer.
ASKED = [f"{MARKER} {'walrus ' * (n > 23)}{'?' * n}" for n in range(30)]
CUT = 'if "walrus" in case.vars["name"]:\n    return Response("Hel")'
WHOLE = "return Response(f\"Hello {case.vars['name']}.\")"


@pytest.fixture
def asked(pipeline):
    def stored(questions, grouped):
        rows = [
            {"id": f"{MARKER}-{n}", "vars": {"name": text}, "group": f"{MARKER}-{n in grouped}"}
            for n, text in enumerate(questions)
        ]
        pipeline.cases.write_text(json.dumps(rows))
        pipeline.use_function(WHOLE)

    return stored


def seen_by_the_house(pipeline, commit, folder):
    files = [folder / "comment.md", folder / "junit.xml"]
    printed = pipeline.verdict(commit, "--markdown", files[0], "--junit", files[1], expect=1).out
    reply = pipeline.ask(commit, "--json", expect=1).out
    status, house = json.loads(reply)["request"], pipeline.server.person("house")
    pages = [
        house.get(f"{pipeline.suite}/{path}").raise_for_status().text
        for path in (f"requests/{status['id']}", f"runs/{status['run']}")
    ]
    return json.loads(reply)["findings"], [printed, *(each.read_text() for each in files), *pages], reply


@pytest.mark.parametrize("sees", ["findings", "tokens", "counts"])
def test_the_house_gets_a_finding_with_no_word_of_a_case(pipeline, asked, tmp_path, sees):
    asked([*ASKED, *[f"{MARKER} {n}" for n in range(30)]], grouped=range(19, 30))
    pipeline.with_baseline(sees)
    red = pipeline.pull_request(function_that(f"{CUT}\n{WHOLE}"))
    found, surfaces, reply = seen_by_the_house(pipeline, red, tmp_path)

    assert not re.search(f"{MARKER}|walrus|Hel\\b", "".join([*surfaces, reply]), re.I)
    if sees == "counts":
        assert found == [] and not any("cut off" in each for each in surfaces)
        return
    [finding] = found
    assert (finding["kind"], finding["cases"], finding["checks"]) == ("cut_off", 6, ["contains"])
    assert len(finding["traits"]) == 1 and re.fullmatch(r"long|group:[\w-]{22}", finding["traits"][0])
    printed, comment, _, *pages = surfaces
    assert all("6 answers are cut off." in each for each in (printed, comment, *pages))


def test_the_owner_reads_more_and_a_trait_of_few_stays_with_them(pipeline, asked, tmp_path):
    asked(ASKED, grouped=range(24, 30))
    pipeline.with_baseline()
    red = pipeline.pull_request(function_that(f"{CUT}\n{WHOLE}"))
    [finding], *_ = seen_by_the_house(pipeline, red, tmp_path)
    assert not any(trait.startswith("group:") for trait in finding["traits"])

    owner, key = pipeline.server.person("owner"), pipeline.requests()[0]["run"]
    page = words(owner, f"{pipeline.suite}/runs/{key}")
    assert f"6 answers are cut off. All are in the group {MARKER}-True, against 0 of the " in page
    assert "This run Hel Show these 6 cases" in page
    assert "6 cases match." in words(owner, f"{pipeline.suite}/runs/{key}?show=kind-cut_off")
    assert "No case matches" in words(owner, f"{pipeline.suite}/runs/{key}?show=kind-empty")


def test_a_first_run_says_where_it_is_weak_and_which_word_its_questions_share(pipeline, asked):
    asked(
        [f"Where can I see the {'walrus' if n % 5 == 0 else 'turtle'} today? {n:03}" for n in range(40)],
        grouped=(),
    )
    key = pipeline.run(pipeline.commit(function_that(f"{CUT}\n{WHOLE}"))).run
    page = words(pipeline.server.person("owner"), f"{pipeline.suite}/runs/{key}")
    assert "Where the application is weak 8 answers lack a required phrase. The phrase is “Hello”." in page
    assert "All have the word “walrus” in the question, against 0 of the 32 other cases." in page


def test_a_finding_says_whom_the_other_cases_leave_out(pipeline, asked):
    asked([*ASKED, "hopeless", "hopeless too"], grouped=())
    hopeless = 'if "hopeless" in case.vars["name"]:\n    return Response("No")'
    pipeline.use_function(f"{hopeless}\n{WHOLE}")
    pipeline.with_baseline()
    key = pipeline.run(pipeline.pull_request(function_that(f"{hopeless}\n{CUT}\n{WHOLE}"))).run
    page = words(pipeline.server.person("owner"), f"{pipeline.suite}/runs/{key}")
    assert "of the 24 other cases. The other cases leave out 2 that were already failing" in page


def test_a_finding_has_a_thread_of_its_own(pipeline, asked, tmp_path):
    asked(ASKED, grouped=())
    pipeline.with_baseline()
    red = pipeline.pull_request(function_that(f"{CUT}\n{WHOLE}"))
    printed = pipeline.verdict(red, expect=1).out
    run = re.search(r"--run (\S+)", printed)[1]
    threads = f"/api/v1{pipeline.suite}/threads"
    sent = pipeline.api.post(threads, json={"run": run, "finding": "cut_off", "text": "How long?"}).json()
    assert (sent["finding"], sent["case"]) == ("cut_off", None) and "--finding cut_off" in printed
    assert pipeline.api.post(threads, json={"run": run, "finding": "odd", "text": "?"}).status_code == 400

    assert pipeline.api.post(threads, json={"run": run, "finding": "empty", "text": "?"}).status_code == 404

    owner, report = pipeline.server.person("owner"), f"{pipeline.suite}/runs/{pipeline.requests()[0]['run']}"
    assert "?case=kind-cut_off" in (page := owner.get(report).text) and "/stand-in/" in page
    thread = words(owner, f"{report}/thread?case=kind-cut_off")
    assert "Finding: answers that are cut off" in thread and "6 answers are cut off." in thread
    assert "walrus" in owner.get(f"{report}/stand-in/kind-cut_off").raise_for_status().text
    draft = owner.submit(f"{report}/reply?case=kind-cut_off", text="Very.").headers["location"]
    assert owner.submit(draft, act="release", text="Very.").status_code == 303
    assert re.search(r"Finding cut_off, in run .*\| Very\.", pipeline.ask(red, expect=1).out, re.S)


@pytest.mark.long
def test_the_print_names_every_worse_case_though_the_page_has_some(pipeline, asked):
    asked([f"walrus {n}" for n in range(30)], grouped=())
    pipeline.with_baseline()
    key = pipeline.run(pipeline.pull_request(function_that(f"{CUT}\n{WHOLE}"))).run
    page = pipeline.server.person("owner").get(f"{pipeline.suite}/runs/{key}").text
    assert re.search('class="print-only.*?</p>', page, re.S)[0].count(MARKER) == 30
