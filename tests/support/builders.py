"""Small documents and suites for tests."""

import re
import secrets
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import psutil

from digline.core import (
    CaseResult,
    Contains,
    EvaluatorInputs,
    Run,
    Score,
    Verdict,
    compare,
    headline,
)
from digline.core.identity import digest
from digline.core.run_details import CaseDetails, Details
from digline.core.verdicts import status_of
from digline.host.baselines.approval import promote
from digline.run import Case, Response, Suite, execute
from digline.store.areas import area_of
from digline.store.runs.details import write_details
from digline.store.runs.documents import write_run

DIGLINE = str(Path(sys.executable).parent / "digline")
HASH = "0123456789abcdef"


def day(number):
    return f"2026-03-{number:02}T09:30:00.000000+00:00"


def verdict(score=1.0, *, name="check", threshold=0.5, tolerance=0.0, metadata=None, **others):
    """`score` may be a list of samples, or None for an error."""
    samples = tuple(score) if isinstance(score, list) else ()
    value = fmean(samples) if samples else score
    metadata = metadata or ({"samples": len(samples)} if samples else {})
    status = status_of(value, threshold)
    return Verdict(
        Score(name, value, metadata, samples),
        threshold,
        status,
        "why",
        tolerance,
        assertion_id=digest(name),
        **others,
    )


def run_of(*results, on=1, **fields):
    """Each result is a CaseResult, or the verdict or verdicts of the case `c0`, `c1`, and so on."""
    cases = [
        each
        if isinstance(each, CaseResult)
        else CaseResult(f"c{n}", each if isinstance(each, list) else [each])
        for n, each in enumerate(results)
    ]
    run = Run("acme", "test", "support", HASH, day(on), results=cases, modules_unchecked=())
    return replace(run, **fields)


def moved(before, after):
    """The one delta between two verdicts of a case."""
    (delta,) = compare(run_of(after), run_of(before)).deltas
    return delta


def head(run, baseline):
    return headline(compare(run, baseline), run, baseline)


def ask(check, output, **inputs):
    return check(EvaluatorInputs(output, **inputs))


def suite_of(checks=None, cases=None, **fields):
    return Suite("acme", "test", "support", checks or [Contains("yes")], cases or [Case("a")], **fields)


def run_suite(suite, target=lambda case: Response("yes"), on=1, **options):
    return execute(suite, target, created_at=day(on), **options)


class Table:
    """A name table in memory."""

    def __init__(self):
        self.table_id = secrets.token_urlsafe(16)
        self.tokens = {}

    def __call__(self, kind, text):
        fresh = secrets.token_hex(8) if kind == "group_id" else secrets.token_urlsafe(16)
        return self.tokens.setdefault((kind, text), fresh)


def snapshot(folder):
    """Every stored record. Caches, locks, sessions, tokens and the log change with mere reading."""
    passing = {"activity", "cache", "locks", ".accounts", ".upkeep", "name-table", "name-table-id"}
    files = (path for path in Path(folder).rglob("*") if path.is_file() and not passing & set(path.parts))
    return {path: path.read_bytes() for path in files}


@contextmanager
def serving(*command, log=None, **options):
    """Start a server. Yields its URL, and all that it printed before it. The rest goes to the list `log`."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options) as process:
        reading = threading.Thread(target=([] if log is None else log).extend, args=[process.stdout])
        try:
            printed = ""
            while not (found := re.search(r"https?://\S+", printed)):
                line = process.stdout.readline()
                assert line, f"the server ended after: {printed}"
                printed += line
            reading.start()  # or a full pipe would stop the server
            yield found[0], printed
        finally:
            process.terminate()
            process.wait(timeout=30)
            if reading.ident:
                reading.join()


def passwords_in(printed):
    return dict(re.findall(r"^  (reader|editor|owner|house) +(\w+) ", printed, re.MULTILINE))


def stored_run(stored, run):
    write_run(stored, run)
    return run.key


def approve(stored, key, replacing="none", **options):
    return promote(stored, key, replacing=replacing, rules=options.pop("rules", HASH), by="anna", **options)


def files_of_no_area(folder):
    """In every store below the folder."""
    return [
        path
        for store in Path(folder).rglob(".digline")
        for path in store.rglob("*")
        if path.is_file() and area_of(store.parent, path) is None
    ]


def eventually(holds, seconds=60):
    """Waits for what another process brings about, and returns it."""
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.05)
    return found


def processes_with(word):
    return [each for each in psutil.process_iter(["cmdline"]) if word in (each.info["cmdline"] or ())]


def write_case_notes(stored, key, notes):
    write_details(
        stored, key, Details(cases=[CaseDetails(id, n.group, n.expected) for id, n in notes.items()])
    )
