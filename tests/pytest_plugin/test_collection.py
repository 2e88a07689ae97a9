"""The plugin, in a real pytest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SUITE = ("--digline-suite", "suite.py")


def pytest_with(*flags):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    command = [sys.executable, "-m", "pytest", "-p", "digline.pytest_plugin", "-v", *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_each_check_is_a_row_and_either_gate_decides(rerun, monkeypatch):
    monkeypatch.setenv("THRESHOLD", "0.45")
    rerun(1)
    code, out = pytest_with(*SUITE, "--digline-gate", "rules")
    assert code == 1 and "gate[verdict] FAILED" in out and "cases[person-14: agrees]" in out
    code, out = pytest_with(*SUITE)
    assert code == 0 and "gate[verdict] PASSED" in out and "rules[agrees threshold] SKIPPED" in out
    assert "Not worse, but the rules were loosened" in out


def test_no_selection_turns_it_green(rerun):
    Path("test_own.py").write_text("import os\ndef test_own(): assert not os.path.exists('broken')")
    Path("broken").touch()
    assert "1 failed" in pytest_with(*SUITE)[1]
    Path("broken").unlink()
    rerun(0, SKILL=1, RAISE="person-3")
    code, out = pytest_with(*SUITE, "--lf", "-k", "own", "test_own.py")
    assert code == 1 and "test_own PASSED" in out and "gate[verdict] ERROR" in out
    assert "private detail" not in out


def test_a_refusal_is_an_error_beside_the_other_suites(rerun):
    code, out = pytest_with(*SUITE, "--digline-suite", "missing.py")
    assert (
        code == 1 and "[missing.py]::gate[verdict] ERROR" in out and "[suite.py]::gate[verdict] PASSED" in out
    )
    code, out = pytest_with("--digline-gate", "evidence")
    assert code == 4 and "needs --digline-suite" in out


def test_it_needs_no_name_that_pytest_8_3_lacks(rerun):
    Path("older.py").write_text("import pytest\nvars(pytest).pop('TerminalReporter', None)")
    code, out = pytest_with("-p", "older", *SUITE)
    assert code == 0 and "gate[verdict] PASSED" in out


def test_unused_it_imports_nothing_but_its_flags(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import sys\n"
        "def test_own():\n"
        "    ours = {name for name in sys.modules if name.startswith('digline')}\n"
        "    assert ours == {'digline', 'digline.pytest_plugin', 'digline.pytest_plugin.flags'}\n"
    )
    assert pytest_with(str(tmp_path), "--rootdir", str(tmp_path))[0] == 0
