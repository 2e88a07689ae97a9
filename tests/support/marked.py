"""A run in which every string that the owner controls holds a marker."""

from dataclasses import replace

from digline.core import Artifact, CaseResult, SystemConfig
from digline.core.cases import Case
from digline.core.comparison.edits import Fingerprints, RuleFingerprint
from digline.core.document.parts import (
    CalibrationBand,
    CallTotals,
    RecordedResponse,
    RecordedToolCall,
    RunUsage,
    Tokens,
)
from digline.core.identity import digest
from digline.host.runs.side_records import SideRecords
from digline.store.case_versions import add_version
from digline.store.reviews import CheckOnAnswer, Review, add_review
from digline.store.run_info import RunInfo
from digline.store.runs import write_run
from digline.store.stored_cases.queries import Change
from tests.support.builders import day, run_of, verdict

MARKER = "Zanzibar"


def marked(what):
    return f"{MARKER}-{what}"


def marked_verdict(score, name, **others):
    metadata = {"said": marked("value"), marked("key"): 314159265358979, "samples": 2, "scores": [0.5, 1.0]}
    return replace(verdict(score, name=name, metadata=metadata, **others), reason=marked("reason"))


def marked_run(score=(1.0, 0.8), *, on=1, calibration_score=0.5, threshold=0.5, model="model", text="text"):
    check = marked("check")
    call = RecordedToolCall(marked("tool"), None, marked("arguments"), marked("status"), marked("result"))
    answer = RecordedResponse(marked("answer"), "text", marked("question"), 0.1, 5.0, (call,), Tokens(1, 2))
    ruler = marked_verdict(calibration_score, check, judged=True, threshold=threshold)
    totals = CallTotals(2, 2, 0.2, Tokens(2, 4), True, True)
    judged = marked_verdict(
        score and list(score), check, judged=True, threshold=threshold, floor_standard_errors=2
    )
    return run_of(
        CaseResult(marked("case"), [judged], responses=[answer] * 2),
        CaseResult(marked("parked"), suspended=marked("suspension")),
        CaseResult(
            marked("ruler"), [ruler], calibration=CalibrationBand(check, ruler.assertion_id, 0.3, 0.7)
        ),
        on=on,
        aggregate=[
            marked_verdict(0.9, marked("measure") + group) for group in ("", f"[group={marked('group')}]")
        ],
        metadata={marked("meta"): marked("data")},
        artifacts={marked("path"): Artifact(("c" if text == "text" else "d") * 64, marked(text))},
        pinned=(marked("path"),),
        target_config=SystemConfig(
            {"model": marked(model), "base_url": marked("host"), marked("setting"): 0.25}
        ),
        judge_config=SystemConfig({"model": marked("judge")}, identities=(marked("identity"),)),
        modules_unchecked=(marked("module"),),
        resumed_at=(day(on),),
        digline_version="0.1.0",
        usage=RunUsage(totals, totals),
    )


def store_marked(stored, run, *, edited=False, marker=MARKER):
    """With its side records. In one that is `edited`, a case and a check's code differ from the others'."""
    case = Case(
        f"{marker}-case", {marker: f"{marker}-{edited}"}, f"{marker}-expected", group=f"{marker}-team"
    )
    rule = RuleFingerprint(digest(marked("check")), f"{marker}-check", "", str(edited), {marker: marker})
    info = RunInfo(1, f"{marker}-starter", "run", run.created_at, f"{marker}-label", run.created_at, marker)
    SideRecords([case], Fingerprints(1, {}, (rule,)), with_answers=True).write(stored, run.key, info)
    write_run(stored, run)


def keep_marked(stored, key, marker=MARKER):
    """Two versions of stored cases, and a review in that run."""
    texts = {name: [f"{marker}-{name}"] for name in ("must_say", "must_not_say", "also_accepted", "context")}
    case = Case(
        f"{marker}-case", {marker: f"{marker}-asked"}, f"{marker}-expected", group=f"{marker}-team", **texts
    )
    others = [
        Case(f"{marker}-parked", {marker: marker}, suspended=f"{marker}-suspension"),
        Case(f"{marker}-talk", turns=[f"{marker}-turn"] * 2),
    ]
    told = {"reason": f"{marker}-why", "by": f"{marker}-editor", "at": day(3)}
    add_version(stored, lambda *_: [Change(None, each) for each in (case, *others)], kind="import", **told)
    changes = [Change(case, replace(case, must_say=[marker])), Change(others[1], None)]
    add_version(stored, lambda *_: changes, kind="edit", **told)
    review = Review(key, case.id, "0" * 16, True, f"{marker}-remark", f"{marker}-reviewer", day(3))
    add_review(stored, review, [CheckOnAnswer("0" * 16, f"{marker}-check", False)])
