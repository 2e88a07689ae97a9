import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import Refusal
from digline.targets import PromptTemplate

TEMPLATE = 'Reply as {"a":{"b":1}}. Q: {q}'


@given(st.text() | st.just(r"{other} \1 ${HOME} {q}"))
def test_the_prompt_and_the_variable_arrive_byte_for_byte(value):
    rendered = PromptTemplate.from_text(TEMPLATE).render({"q": value, "other": "no"})
    assert rendered == 'Reply as {"a":{"b":1}}. Q: ' + value


def test_values_that_are_not_text_are_spelt_one_way():
    template = PromptTemplate.from_text("{n} {città} {0} { n }")
    assert (
        template.render({"n": 1.5, "città": {"b": ["è"], "a": None}}) == '1.5 {"a":null,"b":["è"]} {0} { n }'
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_prompt_saved_on_windows_is_the_same_prompt(tmp_path, encoding):
    (tmp_path / "p.md").write_text("Perché {q}?", encoding)
    assert PromptTemplate(tmp_path / "p.md").text == "Perché {q}?"


def test_a_file_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "p.md").write_bytes(b"\x81\x8d {q}")
    with pytest.raises(Refusal, match="UTF-8"):
        PromptTemplate(tmp_path / "p.md")
