"""One zip for an auditor: making it, and checking it without the store."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from digline.clock import timestamp
from digline.core.ceilings import MEGABYTE
from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.core.events import AuditFileMade
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host.activity import Actor
from digline.host.audit.contents import gather
from digline.report.html import render, render_report, stylesheet
from digline.store.activity_log import Link, first_broken

_DIGESTS, _LOG = "SHA256SUMS", "activity.json"
_LARGEST = 2048 * MEGABYTE  # unpacked


class _Log(Record, frozen=True):
    audit_log_version: Literal[1]
    previous_hash: str
    entries: list[Link]


class Verification(NamedTuple):
    faults: list[Phrase]
    fingerprint: str = ""
    last_hash: str = ""


def make_audit_file(
    actor: Actor, tenant: str, since: str, until: str, *, names: bool, locale: str
) -> tuple[bytes, str]:
    """With its fingerprint, which the activity log keeps."""
    contents = gather(actor.store, tenant, since, until, names=names)
    files, reports = dict[str, bytes](), dict[object, str]()
    for suite in contents.suites:
        for each in suite.baselines:
            if each.report:
                reports[suite.name, each.promotion] = name = f"reports/{len(reports) + 1}.html"
                files[name] = render_report(each.report, locale).encode()
    files[_LOG] = to_json(_Log(1, contents.previous_hash, contents.links))
    page = render(
        "audit.html",
        locale,
        contents=contents,
        reports=reports,
        digests=_digests(files),
        made_by=actor.name,
        now=timestamp(),
        stylesheet=stylesheet(),
    )
    files = {"index.html": page.encode(), **files}
    listed = _listing(_digests(files))
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {**files, _DIGESTS: listed}.items():
            archive.writestr(name, content)
    fingerprint = hashlib.sha256(listed).hexdigest()
    actor.record(tenant, AuditFileMade(names=names, fingerprint=fingerprint))
    return data.getvalue(), fingerprint


def verify_audit_file(path: Path) -> Verification:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > _LARGEST:
                raise Refusal(
                    say("{what} is over the limit of {most} MB.", what=path.name, most=_LARGEST // MEGABYTE)
                )
            members = [each for each in archive.infolist() if not each.is_dir()]
            files = {each.filename: archive.read(each) for each in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        return Verification([say("It is not a zip file that can be read: {why}", why=str(error))])
    if len(files) < len(members) or not files.keys() >= {_DIGESTS, _LOG, "index.html"}:
        return Verification([say("It lacks one of an auditor's files, or has one twice.")])
    listed, digests = files.pop(_DIGESTS), _digests(files)
    stated = {line[66:]: line[:64] for line in listed.decode(errors="replace").splitlines()}
    changed = sorted(name for name in {*stated, *digests} if stated.get(name) != digests.get(name))
    if changed or listed != _listing(digests):
        return Verification(
            [say("{path} was changed, added or taken out.", path=each) for each in changed or [_DIGESTS]]
        )
    try:
        log = msgspec.json.decode(files[_LOG], type=_Log)
    except ValueError:
        return Verification([say("{path} was changed, added or taken out.", path=_LOG)])
    broken = first_broken(log.previous_hash, log.entries)
    faults = [say("The log was altered at entry {n}.", n=broken)] if broken else []
    return Verification(
        faults, hashlib.sha256(listed).hexdigest(), log.entries[-1].hash if log.entries else ""
    )


def _digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}


def _listing(digests: Mapping[str, str]) -> bytes:
    """As `sha256sum --check` reads it."""
    return "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode(errors="replace")
