import json
from codecs import BOM_UTF8

import pytest

from digline.core.refusals import Refusal
from digline.host.runs.findings import findings_of
from digline.host.runs.lookup import judge_run
from digline.store.base.layout import StoredSuite
from digline.store.runs.documents import read_answers, run_file

SUITE = """
import json
from pathlib import Path
from digline.core import Says
from digline.run import Case, Response, Suite

rows = json.loads(Path("rows.json").read_text())
cases = [Case(str(n), {"q": q}, expected=expected) for n, (q, expected, _) in enumerate(rows)]
target = lambda case: Response(rows[int(case.id)][2])
suite = Suite("acme", "test", "support", [Says()], cases, record_responses=True)
"""


@pytest.fixture
def first_finding(cli, tmp_path):
    def after(good, bad):
        """Of forty cases, every fifth asks about a transfer, and goes from a good answer to the bad one."""
        (tmp_path / "suite.py").write_text(SUITE)
        for is_broken in (False, True):
            rows = [
                (f"{'from transfer' if n % 5 == 0 else 'with statemen'} {n:02}", label, good.format(label))
                for n, label in enumerate(["cards", "loans"] * 20)
            ]
            rows[::5] = [(q, label, bad if is_broken else answer) for q, label, answer in rows[::5]]
            (tmp_path / "rows.json").write_text(json.dumps(rows))
            cli("run")
            if not is_broken:
                cli("promote", "--run", "latest", "--replacing", "none")
        stored = StoredSuite(tmp_path, "acme", "support")
        return findings_of(stored, judge_run(stored, "latest"))[0]

    return after


@pytest.mark.parametrize(
    ("good", "kind"),
    [("{}", "label"), ("Please write to the desk for {}, which knows all about it.", "shorter")],
)
def test_a_short_answer_is_a_wrong_label_only_where_answers_are_labels(first_finding, good, kind):
    assert first_finding(good, "No idea.").told.kind == kind


def test_of_words_that_go_together_the_longest_is_named(first_finding):
    assert [word.what for word in first_finding("{}", "No idea.").words] == ["transfer"]


def test_answers_are_read_as_any_stored_file_is(cli, run, stored):
    path = run_file(stored, key := run())
    cases = list(read_answers(stored, key))
    path.write_bytes(BOM_UTF8 + path.read_bytes())
    assert cases and list(read_answers(stored, key)) == cases
    path.parent.rename(path.parent.with_name("away"))
    path.parent.symlink_to("unmounted")
    with pytest.raises(Refusal):
        read_answers(stored, key)
