"""A run in which every string that the owner controls holds a marker."""

from dataclasses import replace
from functools import partial
from typing import get_args

from msgspec import structs

from digline.cases.stand_in_texts import to_stand_in
from digline.core import Artifact, CaseResult, SystemConfig
from digline.core.cases import Case
from digline.core.comparison.edits import RuleFingerprint, RuleFingerprints
from digline.core.document.parts import (
    CalibrationBand,
    CallTotals,
    RecordedResponse,
    RecordedToolCall,
    RunUsage,
    Tokens,
)
from digline.core.identity import digest
from digline.core.policy import RequestPolicy
from digline.core.requests import CommitFacts, Request
from digline.core.run_details import Details, RunInfo
from digline.core.threads import Message, Subject
from digline.host.baselines.approval import Consent
from digline.host.runs.new_details import details_of
from digline.store.baselines.acceptances import Acceptance, write_acceptance
from digline.store.baselines.approvals import Promotion
from digline.store.baselines.baseline import read_baseline
from digline.store.baselines.policies import change_request_policy
from digline.store.case_versions import add_version
from digline.store.cases.queries import Change
from digline.store.cases.reviews import CheckOnAnswer, Review, add_review
from digline.store.name_table import minting
from digline.store.receipts.receipt import ErasedCase, Left, Part, Receipt, write_receipt
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS, Log, write_log
from digline.store.requests.queue import changing_queue
from digline.store.requests.worker_state import Served, serve_only
from digline.store.runs.details import write_details
from digline.store.runs.documents import write_run
from digline.store.runs.saving import save_run
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES, Attempt, Note, Release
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
    """With its details. In one that is `edited`, a case and a check's code differ from the others'."""
    case = Case(
        f"{marker}-case", {marker: f"{marker}-{edited}"}, f"{marker}-expected", group=f"{marker}-team"
    )
    rule = RuleFingerprint(digest(marked("check")), f"{marker}-check", "", str(edited), {marker: marker})
    info = RunInfo(f"{marker}-starter", "run", run.created_at, f"{marker}-label", run.created_at, marker)
    details = details_of([case], RuleFingerprints((rule,)), with_answers=True)
    save_run(stored, run, details.finished(info, {case.id: [[f"{marker}-passage", f"{marker}-{run.key}"]]}))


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


REQUEST = "1" * 12


def request_marked(stored, trial, marker=MARKER):
    """An accepted trial with its request and logs, and two requests that are open."""
    facts = CommitFacts("f" * 40, False, f"{marker}-subject", f"{marker}-author", (f"{marker}-file",), 1)
    done = Request(REQUEST, "owner", marked("asker"), day(4), "c" * 40, label=f"{marker}-label", facts=facts)
    with changing_queue(stored) as queue:
        decided = {"decided_by": marked("allower"), "decided_at": day(4), "finished_at": day(4)}
        queue.put(structs.replace(done, state="done", run=trial.key, trial=True, total=3, **decided))
        queue.put(Request("b" * 12, "house", "token:1", day(4), "d" * 40, facts=facts))
        queue.put(Request("c" * 12, "owner", marked("asker"), day(4), of_head=True, fresh=True))
    shown_most = RequestPolicy(
        house_sees="tokens"
    )  # so that every page of the house's is searched for markers
    change_request_policy(stored, lambda before: shown_most, by="owner", at=day(4))
    for area in (SETUP_LOGS, RUN_LOGS):
        write_log(area, stored, REQUEST, Log(1, day(4), f"{marker}-printed", (trial.results[0].case_id,)))
    serve_only(stored.root, {stored: Served(1, f"{marker}-branch", True, marker, marker, (f"{marker}:443",))})
    info = RunInfo(MARKER, "worker", day(4), f"{marker}-label", request=REQUEST, services=(f"{MARKER}:443",))
    write_details(stored, trial.key, Details(info))
    write_run(stored, trial, trial=True)
    against = Promotion((baseline := read_baseline(stored)).key, baseline.promoted_at)
    acceptance = Acceptance(1, against, marked("accepter"), day(4), f"{marker}-accepted", get_args(Consent))
    write_acceptance(stored, trial.key, acceptance)
    return trial.key


NOTE = "2" * 12


def talk_marked(stored, key, case_id, marker=MARKER):
    """About that run and that case: all that the house may not read of a thread. NOTE is a stand-in."""
    with minting(stored) as mint:
        about_the_case = Subject(key, mint("case", case_id))
    made_up = to_stand_in(Case("-", {marker: marker}, marker, must_say=[marker]))
    attempt = Attempt(marked("trier"), day(4), day(4), "same", (marker,), f"{marker}-tried", log=marker)
    with NOTES.changing(stored) as notes, MESSAGES.changing(stored) as messages:
        for n, subject in enumerate((Subject(key), about_the_case)):
            note = partial(Note, at=day(4), by=marked("writer"))
            notes.put(subject, note(f"comment{n}", "comment", text=f"{marker}-comment"))
            notes.put(subject, note(f"draft{n}", "reply", text=f"{marker}-draft"))
            release = Release(marked("releaser"), f"{marker}-withdrawn")
            notes.put(subject, note(f"reply{n}", "reply", text=marker, release=release))
            messages.put(subject, Message(f"reply{n}", "reply", day(4), "", gone="withdrawn"))
            messages.put(subject, Message(f"asked{n}", "question", day(4), marker, "house", gone="hidden"))
        notes.put(about_the_case, note(NOTE, "stand_in", text=made_up, attempt=attempt))


RECEIPT = "3" * 16


def receipt_marked(stored, marker=MARKER):
    part = Part(stored.name, "A" * 22, (ErasedCase("A" * 22, (), 2, 2),), (), 1, 1, Left(1, 1, 1, 1, 1, 1))
    write_receipt(stored.root, Receipt(1, RECEIPT, stored.tenant, day(4), "owner", marker, True, (part,)))
