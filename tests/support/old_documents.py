"""One run, as each schema would have stored it."""

from tests.support.builders import HASH, day

# The schema that added each field.
_SINCE = {
    "suspended": 5,
    "aggregate": 6,
    "artifacts": 7,
    "target_config": 8,
    "judge_config": 8,
    "samples": 9,
    "sample_min": 9,
    "sample_max": 9,
    "responses": 10,
    "digline_version": 10,
    "tool_calls": 11,
    "judged": 12,
    "calibration": 12,
    "usage": 14,
    "pinned": 16,
    "projected": 18,
    "modules_unchecked": 20,
    "every_call_seen": 21,
}


def document_at(version):
    def then(**fields):
        return {name: value for name, value in fields.items() if _SINCE.get(name, 0) <= version}

    common = {"reason": "why", "status": "pass", "threshold": 0.5, "tolerance": 0.0, "score": 0.7}
    metadata = {"samples": 2, "scores": [0.6, 0.8]}
    sampled = then(samples=[0.6, 0.8], sample_min=0.6, sample_max=0.8, judged=True)
    verdict = {"assertion": "tone", "assertion_id": "a" * 16, "metadata": metadata, **common, **sampled}
    answer = then(output="Sì", kind="text", cost_usd=1e-05, tool_calls=[{"tool": "find", "arguments": "{}"}])
    band = {"check": "tone", "low": 0.3, "high": 0.8} | ({"assertion_id": "a" * 16} if version >= 17 else {})
    totals = then(calls=2, counted=0, spent_usd=0.0, every_call_seen=True)
    return then(
        schema_version=version,
        tenant="acme",
        environment="test",
        suite="support",
        config_hash=HASH,
        created_at=day(1),
        git_commit=None,
        redacted=False,
        projected=False,
        metadata={"ticket": 7},
        results=[
            then(case_id="anna", suspended=False, verdicts=[verdict], responses=[answer]),
            then(case_id="ruler", suspended=False, verdicts=[verdict], calibration=band),
        ],
        aggregate=[
            {"assertion": "recall", "assertion_id": "b" * 16, "metadata": {"considered": 1}, **common}
        ],
        artifacts={"prompt.md": {"sha": "c" * 64, "text": "Sii breve."}},
        pinned=["prompt.md"],
        target_config={"values": {"model": "small"}},
        judge_config={"identities": ["p/judge"]},
        digline_version="0.1.0",
        usage={"target": totals, "judge": totals},
        modules_unchecked=[],
    )
