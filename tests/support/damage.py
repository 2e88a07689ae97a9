"""Files with a few bytes gone wrong."""

import json

from hypothesis import strategies as st


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 4))):
        start, length = draw(st.integers(0, len(data))), draw(st.integers(0, 8))
        noise = draw(st.binary(max_size=3) | st.sampled_from([*b'" , [ { ] \\ud800 1e999 \0 < >'.split()]))
        data = data[:start] + noise + data[start + length :]
    return data


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**70,
    1e308,
    float("nan"),
    float("inf"),
    "",
    "\ud800",
    [],
    [[]],
    {},
    {"": {}},
]


@st.composite
def misshapen(draw, data):
    """The same JSON, with odd values in a few places."""
    document = json.loads(data)
    places = list(_places(document))
    for nest, key in (
        places[n] for n in draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=3))
    ):
        nest[key] = draw(st.sampled_from(ODD_VALUES))
    return json.dumps(document).encode()


def _places(nest):
    for key in nest if isinstance(nest, dict) else range(len(nest)) if isinstance(nest, list) else ():
        yield nest, key
        yield from _places(nest[key])
