"""Reading a projection, and refusing anything else."""

import os
from pathlib import Path

import msgspec

from digline.core.ceilings import DOCUMENT, UPLOAD
from digline.core.document.codec import run_from_json
from digline.core.document.run import Run
from digline.core.gate.run_facts import RunFacts
from digline.core.phrases import say
from digline.core.refusals import NotFound, Refusal, Unreadable
from digline.inputs.text_files import as_utf8, read_bytes, text_of
from digline.store.base.layout import StoredSuite
from digline.store.baselines.projected import PROJECTED

_ASK_THE_OWNER = say("Ask the owner of the data for the output of: digline project")


def parse_projection(data: bytes, source: str) -> Run:
    """Parse a projection, and refuse any other document.

    A refusal quotes nothing of the document: it may be a clear one, and this goes to a pipeline's log.
    """
    text = as_utf8(data, source)  # PowerShell redirects as UTF-16
    try:
        run = run_from_json(text)
    except Refusal as refusal:
        message = say("{where}: {message}", where=source, message=refusal.message)
        raise Unreadable(message, refusal.fix or _ASK_THE_OWNER) from None
    if not run.projected:
        raise Refusal(say("{path} is not a projection, and may hold names.", path=source), _ASK_THE_OWNER)
    return run


def read_projection(path: Path) -> Run:
    DOCUMENT.require(path.stat().st_size, path.name, os.environ)
    return parse_projection(path.read_bytes(), path.name)


def require_approved(projection: Run) -> Run:
    if not projection.promoted_at:
        raise Refusal(
            say("This is the projection of a run that nobody approved, so it cannot be the baseline."),
            say("Ask the owner of the data for: digline project --run baseline"),
        )
    return projection


def held_baseline(place: StoredSuite) -> Run:
    if not (path := PROJECTED.file(place)).exists():
        raise NotFound(
            say("There is no projected baseline at {path}.", path=path.relative_to(place.root).as_posix()),
            say("Fetch it with digline pull, or take it from a file with digline adopt."),
        )
    return require_approved(require_of(read_projection(path), place.tenant, place.name))


def require_of(projection: Run, tenant: str, name: str) -> Run:
    if (projection.tenant, projection.suite) != (tenant, name):
        found, wanted = f"{projection.tenant}/{projection.suite}", f"{tenant}/{name}"
        raise Refusal(say("This projection is of {found}, not of {wanted}.", found=found, wanted=wanted))
    return projection


def read_facts(path: Path, of: Run) -> RunFacts:
    fix = say("Ask the owner of the data for: digline project --facts FILE")
    try:
        facts = msgspec.json.decode(text_of(read_bytes(path, UPLOAD), path.name), type=RunFacts)
    except msgspec.DecodeError as error:
        raise Refusal(say("{path} is not a file of facts.", path=path.name), fix, cause=str(error)) from None
    if facts.run_key != of.key:
        raise Refusal(say("{path} is about another run.", path=path.name), fix)
    return facts
