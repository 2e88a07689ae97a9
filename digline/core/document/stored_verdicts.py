"""From a stored verdict to its value. Reading a large run is mostly this."""

from functools import lru_cache

import msgspec

from digline.core.ceilings import DEEPEST
from digline.core.document.schema import VerdictRecord
from digline.core.limits import at_precision
from digline.core.verdicts import Score, Status, Verdict, new_score, new_verdict

_decode_verdict = msgspec.json.Decoder(VerdictRecord).decode


def verdict_from_json(text: bytes) -> Verdict:
    record = _decode_verdict(text)
    is_shallow = len(text) < 2 * DEEPEST or text.count(b"[") + text.count(b"{") < DEEPEST
    return (is_shallow and _usual_verdict(record)) or verdict_from_record(record)


def _usual_verdict(record: VerdictRecord) -> Verdict | None:
    """What `verdict_from_record` gives for a sound record with a score, but sooner. None for any other."""
    rule = _rule(
        record.assertion,
        record.assertion_id,
        record.threshold,
        record.tolerance,
        record.floor_standard_errors,
    )
    if record.score is None or not 0 <= (score := at_precision(record.score)) <= 1:
        return None
    low = high = None
    if samples := record.samples and tuple(map(at_precision, record.samples)):
        ordered = sorted(samples)
        if (low := ordered[0]) < 0 or (high := ordered[-1]) > 1:
            return None
    status: Status = "pass" if score >= rule.threshold else "fail"
    if (
        record.sample_min != low
        or record.sample_max != high
        or record.status != status
        or not record.reason.strip()
    ):
        return None
    return new_verdict(
        new_score(rule.score.name, score, record.metadata, samples, low, high, record.sample_means),
        rule.threshold,
        status,
        record.reason,
        rule.tolerance,
        record.judged,
        rule.assertion_id,
        rule.floor_standard_errors,
    )


@lru_cache(256, typed=True)
def _rule(name: str, identity: str, threshold: float, tolerance: float, floor: float | None) -> Verdict:
    """What all the verdicts of one check have in common, checked once and shared."""
    return Verdict(
        Score(name), threshold, "error", "", tolerance, assertion_id=identity, floor_standard_errors=floor
    )


def verdict_from_record(record: VerdictRecord) -> Verdict:
    score = Score(
        record.assertion,
        record.score,
        record.metadata,
        record.samples,
        record.sample_min,
        record.sample_max,
        record.sample_means,
    )
    return Verdict(
        score,
        record.threshold,
        record.status,
        record.reason,
        record.tolerance,
        record.judged,
        assertion_id=record.assertion_id,
        floor_standard_errors=record.floor_standard_errors,
    )
