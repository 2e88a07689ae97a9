"""Files with a few bytes gone wrong."""

from hypothesis import strategies as st


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 4))):
        start, length = draw(st.integers(0, len(data))), draw(st.integers(0, 8))
        noise = draw(st.binary(max_size=3) | st.sampled_from([*b'" , [ { ] \\ud800 1e999 \0 < >'.split()]))
        data = data[:start] + noise + data[start + length :]
    return data
