import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from digline.core.document.json_text import exact_line, indented, quick_line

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
def test_either_encoder_gives_the_bytes_of_pythons_own(value):
    expected = json.dumps(value, sort_keys=True, indent=2, ensure_ascii=False) + "\n"
    assert indented(quick_line(value)) == indented(exact_line(value)) == expected.encode()
