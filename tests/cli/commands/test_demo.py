import html
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.builders import DIGLINE, eventually, passwords_in, serving
from tests.support.site import Person

pytestmark = pytest.mark.slow
SUITE = "/tenants/banca-girasole/suites/card-support"


@contextmanager
def demo(folder, programs=None):
    """With `programs`, on a machine that has no others. Yields the owner, the house, and what it printed."""
    env = os.environ | {"TMPDIR": str(folder / "tmp")}
    (folder / "tmp").mkdir()
    if programs is not None:
        env["PATH"] = str(folder)
        for name in programs:
            (folder / name).symlink_to(shutil.which(name))
    with (
        serving(DIGLINE, "demo", "--port", 0, cwd=folder, env=env, stderr=subprocess.STDOUT) as (
            url,
            printed,
        ),
        Person(base_url=url) as owner,
        Person(base_url=url) as house,
    ):
        for name, person in {"owner": owner, "house": house}.items():
            person.submit("/login", username=name, password=passwords_in(printed)[name])
        yield owner, house, printed
    assert list((folder / "tmp").iterdir()) == []


def follow(person, page, words):
    link = re.search(rf'href="([^"#]+)[^"]*">(?:<bdi>)?{words}<', page)[1]
    return person.get(html.unescape(link)).text


@pytest.mark.long
def test_it_shows_the_whole_loop_and_leaves_nothing_behind(tmp_path, sandbox):
    with demo(tmp_path) as (owner, house, printed):
        overview = owner.get("/").text
        assert "sandbox" not in printed and "assistenza-clienti" in overview
        assert "it waits for your permission to run" in overview and "1 draft to release" in overview

        assert "The code is not at fault" in overview and "This is a drift" in house.get("/").text
        for person in (owner, house):
            queue = person.get(f"{SUITE}/requests").text
            assert "Not worse" in queue and "Worse" in queue
        command = re.search("DIGLINE_TOKEN=.*", printed)[0]
        told = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert (
            told.returncode == 1 and "lacks a required phrase" in told.stdout and "Okafor" not in told.stdout
        )

        trial = follow(owner, overview, r"#2[^<]*this change makes answers worse \(1 case\)")
        case = follow(owner, trial, "James Okafor")
        assert "1 of 10 cases got worse" in trial and "Reviewed as wrong" in case and "worn-out" in case
        theirs = house.get(re.search(rf'action="({SUITE}/runs/[^/"]+)', case)[1] + "/thread").text
        theirs += house.get(f"{SUITE}/threads").text
        assert "A stand-in will follow" in theirs and "Okafor" not in theirs and "worn-out" not in theirs

        queue = f"{SUITE}/requests"
        owner.submit(
            queue, re.search(rf'action="({queue}/\w+)"', owner.get(queue).text)[1], decision="allowed"
        )
        eventually(lambda: owner.get(queue).text.count("Not worse") > 1)
        assert owner.get(queue).text.count("Not worse") > 1
        assert "later" not in re.sub("<[^>]*>", "", owner.get(f"{SUITE}/threads").text), (
            "it is another change"
        )
        assert "Review its answers" in owner.get(f"{SUITE}/reviews").text


@pytest.mark.parametrize(
    ("programs", "said", "shown"),
    [
        (["git", "tar", "sh"], "bubblewrap", "this change makes answers worse"),
        ([], "needs Linux, git", "1 of 10 cases got worse"),
    ],
)
@pytest.mark.long
def test_it_starts_without_what_the_worker_needs_and_says_what_is_missing(tmp_path, programs, said, shown):
    with demo(tmp_path, programs) as (owner, _, printed):
        assert (
            said in printed
            and shown in (overview := owner.get("/").text)
            and "1 draft to release" in overview
        )
