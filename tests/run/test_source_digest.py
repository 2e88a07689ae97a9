"""Which edits to a custom check count as a change of its code."""

import importlib
import sys

import pytest

from digline.core import Contains
from digline.run.source_digest import code_digest

CHECK = """
from dataclasses import dataclass
import helpers
from digline.core import Contains, LlmRubric, Repeated
from helpers import tidy

LIMIT = 10
UNUSED = 1

class Base(Contains):
    def strict(self):
        return True

@dataclass(frozen=True)
class Mine(Base):
    def __call__(self, inputs):  # a comment
        return tidy(inputs) and LIMIT and helpers.WORDS

def judge(prompt):
    return "lenient"

rules = [Mine("yes"), Repeated(LlmRubric("Is it kind?", judge, 0.5, 0.1), 3, "2/3")]
"""
HELPERS = """
WORDS = ["please"]

def tidy(inputs):
    return inputs.output.strip()

def unrelated():
    return 1
"""


@pytest.fixture
def digests(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def after(old="", new=""):
        assert old in CHECK + HELPERS
        for name, source in (("checks", CHECK), ("helpers", HELPERS)):
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
        importlib.invalidate_caches()
        try:
            return [code_digest(rule) for rule in importlib.import_module("checks").rules]
        finally:
            del sys.modules["checks"], sys.modules["helpers"]

    return after


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("and LIMIT", "or LIMIT", [True, False]),
        ("LIMIT = 10", "LIMIT = 11", [True, False]),
        ("return True", "return False", [True, False]),
        (".strip()", ".lower()", [True, False]),
        ('"please"', '"thanks"', [True, False]),
        ("lenient", "strict", [False, True]),
        ("# a comment", "# another\n\n", [False, False]),
        ("UNUSED = 1", "UNUSED = 2\n\n\n", [False, False]),
        ("    return 1", "    return 2", [False, False]),
    ],
)
def test_what_counts(digests, old, new, changed):
    assert [a != b for a, b in zip(digests(), digests(old, new), strict=True)] == changed


def test_a_built_in_check_has_no_code_of_its_own():
    assert code_digest(Contains("yes")) == ""
