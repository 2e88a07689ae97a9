"""What keeps a run from becoming the baseline."""

from collections.abc import Collection

from digline.core.comparison.setup_changes import artifact_deltas, pins
from digline.core.document.run import Run
from digline.core.gate.counting import errors_in
from digline.core.gate.judgement import Judgement
from digline.core.gate.verdict import RunCounts
from digline.core.phrases import say, say_n
from digline.core.refusals import Refusal

_PRIVATE_FOLDERS = {".git", ".digline"}


def obstacles(judgement: Judgement) -> list[Refusal]:
    """Faults in the run itself, which no approval can waive."""
    run = judgement.run
    return obstacles_from(run, judgement.baseline, judgement.verdict.run, len(errors_in(run)))


def obstacles_from(run: Run, baseline: Run | None, alone: RunCounts, errors: int) -> list[Refusal]:
    """Find the `obstacles` from what was counted already, without reading a case."""
    private = [path for path in run.artifacts if _PRIVATE_FOLDERS & set(path.lower().split("/"))]
    run_again = say("Fix the cause, run the suite again, and approve the new run.")
    use_stored = say("Approve the run that it was made from.")
    found = [
        (baseline and baseline.key == run.key, say("This run is the baseline already."), None),
        (run.redacted, say("A redacted or projected run cannot be a baseline."), use_stored),
        (alone.rejudged, say("This run judged old answers again, and measured nothing new."), run_again),
        (
            errors,
            say_n("{n} check could not be judged.", "{n} checks could not be judged.", errors),
            run_again,
        ),
        (alone.nothing_judged, say("No case was judged."), run_again),
        (alone.out_of_band, say("The judge missed a calibration, so its scores are in doubt."), run_again),
        (
            private,
            say("The baseline would hold a private file: {paths}.", paths=private),
            say("Take it out of the suite's artifacts, and run the suite again."),
        ),
    ]
    return [Refusal(message, fix) for present, message, fix in found if present]


def require_promotable(judgement: Judgement, rules: str, accepting_pins: Collection[str]) -> None:
    """Refuse unless the run is sound, was judged by the `rules` in force, and its pins are accepted."""
    run, baseline = judgement.run, judgement.baseline
    if found := obstacles(judgement):
        raise found[0]
    if run.config_hash != rules:
        raise Refusal(
            say(
                "This run was judged by other rules ({found}) than those in force ({rules}).",
                found=run.config_hash,
                rules=rules,
            ),
            say("Run the suite again, and approve the new run."),
        )
    pinned = sorted({*run.pinned, *(baseline.pinned if baseline else ())})
    if strangers := [path for path in accepting_pins if path not in pinned]:
        raise Refusal(
            say("This is not a pinned file of the run or of the baseline: {paths}.", paths=strangers),
            say("Choose from {choices}.", choices=pinned) if pinned else say("Leave out --accepting-pin."),
        )
    changed = pins(artifact_deltas(run, baseline), run, baseline).to_accept if baseline else ()
    if waiting := [path for path in changed if path not in accepting_pins]:
        raise Refusal(
            say("A pinned file changed: {paths}.", paths=waiting),
            say(
                "Read the change, then add: {flags}", flags=" ".join(f"--accepting-pin {p}" for p in waiting)
            ),
        )
