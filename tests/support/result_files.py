"""Small result files, laid out as promptfoo and Inspect write them."""

import io
import json
import struct
import zipfile
import zlib

import pytest
import zstandard

from digline.store.runs.documents import read_run


def graded(kind, score, *, passed=None, reason="as graded", **assertion):
    passed = score == 1 if passed is None else passed
    return {"pass": passed, "score": score, "reason": reason, "assertion": {"type": kind, **assertion}}


def row(description, *components, **others):
    """`error` is set on a check that merely fails, as promptfoo does."""
    passed = all(component["pass"] for component in components)
    asked = [component["assertion"] for component in components if "assertion" in component]
    return {
        "promptIdx": 0,
        "provider": {"id": "openai:small", "label": ""},
        "prompt": {"raw": "Ask about it", "label": "faq"},
        "vars": {"topic": description},
        "testCase": {"description": description, "assert": asked},
        "response": {"output": f"About {description}", "tokenUsage": {"prompt": 7, "completion": 3}},
        "cost": 0.25,
        "latencyMs": 40,
        "success": passed,
        "failureReason": 0 if passed else 1,
        "error": None if passed else "a check failed",
        "gradingResult": {"pass": passed, "score": 0.5, "componentResults": list(components)},
        **others,
    }


def promptfoo(*rows, prompts=({"raw": "Ask about {{topic}}", "label": "faq"},)):
    numbered = [{"testIdx": n, **each} for n, each in enumerate(rows)]
    results = {"version": 3, "timestamp": "2026-03-01T09:30:00.000Z", "prompts": prompts, "results": numbered}
    return json.dumps({"evalId": "eval-1", "results": results, "config": {"env": {"KEY": "s3cret"}}}).encode()


def sample(id, epoch=1, *, scores, **others):
    return {
        "id": id,
        "epoch": epoch,
        "input": "Dov'è il caffè?",
        "target": "Qui",
        "output": {
            "model": "small-2026",
            "completion": "È qui",
            "choices": [{"message": {"content": "È qui"}}],
        },
        "scores": {name: {"value": value} for name, value in scores.items()},
        "model_usage": {
            "openai/small": {"input_tokens": 7, "output_tokens": 3},
            "grader": {"input_tokens": 99},
        },
        "working_time": 0.5,
        **others,
    }


def header(samples, *, status="success", ids=None, epochs=1):
    ids = ids or list(dict.fromkeys(each["id"] for each in samples))
    about = {"model": "openai/small", "dataset": {"sample_ids": ids}, "config": {"epochs": epochs}}
    return {"version": 2, "status": status, "eval": about}


def inspect_json(*samples, **options):
    return json.dumps(header(samples, **options) | {"samples": samples}).encode()


def inspect_members(*samples, **options):
    named = [(f"samples/{each['id']}_epoch_{each['epoch']}.json", each) for each in samples]
    return [
        (name, json.dumps(each).encode())
        for name, each in [*named, ("header.json", header(samples, **options))]
    ]


def deflated(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return data.getvalue()


def zstandard_zip(members):
    """Each member has two frames, as a large one does."""
    frames = [
        (name, zstandard.compress(data[:9]) + zstandard.compress(data[9:]), zlib.crc32(data), len(data))
        for name, data in members
    ]
    return zip_of(frames)


def zip_of(members):
    """From each member's name, Zstandard bytes, stated checksum and stated size."""
    body = directory = b""
    for name, packed, checksum, size in members:
        shared = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, checksum, len(packed), size, len(name), 0)
        directory += b"PK\1\2?\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name.encode()
        body += b"PK\3\4" + shared + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def outcomes(run):
    """Each case's scores by check. None is an error."""
    return {case.case_id: {v.name: v.score.score for v in case.verdicts} for case in run.results}


@pytest.fixture
def bring(cli, tmp_path, stored):
    """Imports a file. Gives the stored run, or when it is refused, what was said."""

    def imported(tool, data, *flags, expect=0):
        (tmp_path / "results").write_bytes(data)
        done = cli("import", tool, "results", "--tenant", "acme", "--name", "support", *flags, expect=expect)
        imported.said = done.err
        return done.err if expect == 64 else read_run(stored, done.out.strip())

    return imported
