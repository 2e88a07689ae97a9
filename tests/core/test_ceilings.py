"""Past a limit, the refusal names it, comes before memory runs out, and says how to raise it."""

import os
import resource
import subprocess
import sys
import zipfile

import pytest
import zstandard

from digline.core import ceilings
from digline.core.ceilings import MEGABYTE, Ceiling
from digline.core.refusals import Refusal
from digline.run import load_cases
from tests.support.builders import DIGLINE
from tests.support.result_files import zip_of
from tools.catalogues import ROOT

SUITE = '[suite]\ntenant="a"\nenvironment="b"\nname="c"\n[[assertions]]\ntype="equals"'
IMPORT = ["import", "inspect", "--tenant", "a", "--name", "c"]


def sparse(path, megabytes):
    with path.open("wb") as file:
        file.truncate(megabytes * MEGABYTE)


def workbook_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(257 * MEGABYTE))


def log_bomb(stated):
    """Two gigabytes in a few kilobytes."""
    packed = zstandard.compress(b" " * MEGABYTE) * 2048
    return lambda path: path.write_bytes(zip_of([("header.json", packed, 0, stated)]))


def text(content):
    return lambda path: path.write_text(content())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("name", "write", "said"),
    [
        ("a.csv", lambda path: sparse(path, 4096), "256 MB. To raise the limit, set DIGLINE_MAX_CASES_MB"),
        ("a.xlsx", workbook_bomb, "once unpacked, is over the limit of 256 MB"),
        ("a.csv", text(lambda: "id\n" + "\n".join(map(str, range(2_000_000)))), "limit of 200,000."),
        ("a.json", text(lambda: "[" * 5_000_000), "over the limit of 200 levels"),
        (
            "a.eval",
            lambda path: sparse(path, 4096),
            "1,024 MB. To raise the limit, set DIGLINE_MAX_DOCUMENT_MB",
        ),
        ("a.eval", log_bomb(2**31), "once unpacked, is over the limit of 1,024 MB"),
        ("a.eval", log_bomb(100), "does not have its stated size"),
        ("a.eval", text(lambda: '{"a":' * 1_000_000), "over the limit of 200 levels"),
    ],
    ids=["cases", "workbook", "rows", "nested cases", "log", "packed log", "false size", "nested log"],
)
@pytest.mark.slow
@pytest.mark.long
def test_it_is_refused_within_400_mb_of_memory(tmp_path, name, write, said):
    (tmp_path / "suite.toml").write_text(SUITE)
    write(tmp_path / name)
    done = subprocess.run(
        [DIGLINE, *(IMPORT if name == "a.eval" else ["run", "--cases"]), name],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread of numpy's reserves memory
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 * MEGABYTE,) * 2),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 64 and said in " ".join(done.stderr.split()), done.stderr


@pytest.mark.parametrize(
    ("variable", "content"),
    [("DIGLINE_MAX_CASES", "id\na\nb"), ("DIGLINE_MAX_CASES_MB", "id,q\na," + "x" * MEGABYTE)],
    ids=["count", "size"],
)
def test_a_limit_is_what_its_variable_says(tmp_path, monkeypatch, variable, content):
    (path := tmp_path / "cases.csv").write_text(content)
    for value, said in [("1", f"over the limit of 1.*{variable}"), ("lots", f"{variable} cannot be")]:
        monkeypatch.setenv(variable, value)
        with pytest.raises(Refusal, match=said):
            load_cases(path)
    monkeypatch.setenv(variable, "2")
    assert load_cases(path)


def test_a_case_may_be_200_levels_deep_and_no_more(tmp_path):
    def nested(levels):
        inner = "[" * (levels - 1) + "1" + "]" * (levels - 1)
        (tmp_path / "cases.jsonl").write_text(f'{{"id": "a", "expected": {inner}}}')
        return load_cases(tmp_path / "cases.jsonl")

    assert nested(200)
    with pytest.raises(Refusal, match="200 levels"):
        nested(201)


def test_every_limit_is_documented():
    page = (ROOT / "docs/reference/case-files.md").read_text("utf-8")
    limits = [limit for limit in vars(ceilings).values() if isinstance(limit, Ceiling)]
    assert limits and all(
        f"| {limit.default:,}" in page and f"`{limit.variable}`" in page for limit in limits
    )
