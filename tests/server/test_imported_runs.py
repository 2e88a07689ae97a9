from tests.imports.results import graded, promptfoo, row
from tests.marked import MARKER, marked


def test_an_imported_run_is_read_by_name_and_by_the_house_without(site, cli, tmp_path):
    failed = graded("contains", 0, metric=marked("check"), reason=marked("reason"))
    (tmp_path / "results.json").write_bytes(promptfoo(row(marked("case"), failed)))
    key = cli("import", "promptfoo", "results.json", "--tenant", "acme", "--name", "faq").out.strip()
    page = f"/tenants/acme/suites/faq/runs/{key}"
    read, gated = site.person("reader").get(page), site.person("house").get(page)
    assert (read.status_code, gated.status_code) == (200, 200)
    assert marked("case") in read.text and MARKER not in gated.text
