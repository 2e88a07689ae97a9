import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from digline.core.document.json_text import json_line, to_json

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e-3, 1e-3) | st.integers()
texts = st.text() | st.sampled_from(["1e-6", "0.00001,\n", " 0.00001", "e5\n", '"\\', "\x7f\u2028"])
data = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.lists(data, max_size=3))
@example([1e-06, -1e-05, 9.9e-05, 0.0001, 10.00001, 1.5e-10, 1e15, 1e16, -1.5e300, -0.0, 10**30])
@example([{"é": 1, "z": 2, "\U0001f600": 3, "\uffff": 4}])
def test_it_gives_the_value_and_the_lines_of_pythons_own_encoder(value):
    expected = json.dumps(value, sort_keys=True, indent=2, ensure_ascii=False) + "\n"
    assert json.loads(to_json(value)) == json.loads(json_line(value)) == value
    assert to_json(value).count(b"\n") == expected.count("\n") and b"\n" not in json_line(value)


def test_half_a_character_is_spelt_out():
    assert json.loads(json_line({"\ud83d": ["a \udc00"]})) == {"\\ud83d": ["a \\udc00"]}
