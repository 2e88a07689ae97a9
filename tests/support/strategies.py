"""Generated runs, for property tests."""

from dataclasses import replace

from hypothesis import strategies as st

from digline.core import Artifact, CaseResult, SystemConfig
from digline.core.document.parts import CalibrationBand, RecordedResponse
from digline.core.identity import digest
from tests.support.builders import run_of, verdict

text = st.text(min_size=1, max_size=8)
share = st.sampled_from([0.0, 0.25, 0.5, 1.0, 0.000001]) | st.floats(0, 1).map(lambda x: round(x, 6))
scores = st.none() | share | share | st.lists(share, min_size=2, max_size=7)
scalar = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | share | text


@st.composite
def verdicts(draw, names, counts=False):
    made = []
    for name in draw(st.lists(st.sampled_from(names), max_size=3)):
        metadata = draw(st.dictionaries(text, scalar, max_size=2))
        if counts:
            considered = draw(st.integers(0, 1))
            metadata |= {"considered": considered, "errored_excluded": 1 - considered}
        limits = {"threshold": draw(share), "tolerance": draw(st.sampled_from([0, 0.0, 0.1]))}
        width = draw(st.sampled_from([None, None, 2.0]))
        made.append(
            verdict(draw(scores), name=name, metadata=metadata, floor_standard_errors=width, **limits)
        )
    return made


@st.composite
def cases(draw, case_id):
    kind = draw(st.sampled_from(["plain"] * 5 + ["suspended", "canary", "calibration"]))
    if kind == "suspended":
        return CaseResult(case_id, suspended=draw(text))
    return CaseResult(
        case_id,
        draw(verdicts(["tone", "facts", "città"])),
        responses=[RecordedResponse(draw(text), "text", draw(text))] * draw(st.integers(0, 2)),
        canary=kind == "canary",
        calibration=CalibrationBand("tone", digest("tone"), 0.2, 0.8) if kind == "calibration" else None,
    )


@st.composite
def runs(draw):
    ids = draw(st.lists(st.sampled_from(["anna", "bruno", "a/b", "<è>"]), min_size=1, unique=True))
    run = run_of(*(draw(cases(case_id)) for case_id in ids))
    return replace(
        run,
        aggregate=draw(verdicts(["recall", "recall[group=cards]", "recall[group=a]b]"], counts=True)),
        metadata=draw(st.dictionaries(text, scalar, max_size=2)),
        artifacts={path: Artifact(digest(path), draw(text)) for path in draw(st.sets(text, max_size=2))},
        target_config=SystemConfig(
            draw(st.dictionaries(st.sampled_from(["model", "base_url", "t"]), scalar))
        ),
    )
