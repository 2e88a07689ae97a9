"""A run in which every name is a token, and the way back."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import attrgetter
from typing import Literal, Protocol

from digline.core.aggregates import grouped_name, split_grouped_name
from digline.core.document.classification import crossing_metadata, is_version
from digline.core.document.parts import (
    REDACTED,
    WITHHELD_ARTIFACT,
    WITHHELD_RESPONSE,
    Artifact,
    CalibrationBand,
    ConfigValue,
    SystemConfig,
)
from digline.core.document.run import CaseResult, Run
from digline.core.document.skimming import Skimmed
from digline.core.memo import once_each
from digline.core.perimeter.redaction import NOTHING_EXTRA, withhold_setup
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.verdicts import Verdict, restated

TokenKind = Literal[
    "case", "check", "group", "group_id", "path", "setting", "value", "judge", "module", "search"
]


class Minter(Protocol):
    """Gives a name its token, the same one every time. That of a `group_id` is 16 hex digits."""

    @property
    def table_id(self) -> str: ...
    def __call__(self, kind: TokenKind, text: str, /) -> str: ...


class Lookup(Protocol):
    """Gives a token's name back, or None when the table does not hold it."""

    @property
    def table_id(self) -> str: ...
    def __call__(self, kind: TokenKind, token: str, /) -> str | None: ...


def project(run: Run, mint: Minter) -> Run:
    """Return a copy of a run to share outside: tokens for names, and nothing that was asked or answered.

    Case ids, the names of checks and groups, file paths and settings become tokens. Scores and limits stay,
    and so do the tenant, the suite's name, the environment and the commit.

    `mint(kind, text)` must return the same token for a name every time. A token is 128 random bits, as from
    `secrets.token_urlsafe(16)`, or 16 hex digits for the kind "group_id". `mint.table_id` is a token that
    names the table. A malformed token, or a run that is a projection already, raises `Refusal`.
    """
    if run.projected:
        raise Refusal(say("This document is a projection already."), say("Use the stored run."))
    renaming = _Renaming(mint, lambda value: mint("value", json.dumps(value)), bare=True)
    # Setting the flag makes the run check itself, field by field, against the classification.
    return replace(
        renaming.run(_without_setup(run)),
        metadata={},
        digline_version=run.digline_version if is_version(run.digline_version) else "",
        redacted=True,
        projected=True,
        name_table=mint.table_id,
    )


def resolve_tokens(run: Run, lookup: Lookup) -> Run:
    """Turn the tokens of a projection back into names. The run that comes back is still redacted.

    `lookup(kind, token)` returns the name, or None to leave the token as it is. `lookup.table_id` must be
    that of the table that made the projection, or this raises `Refusal`.
    """
    if run.name_table != lookup.table_id:
        raise Refusal(
            say("This document was not projected with this name table."),
            say("Read it in the store that made it."),
        )

    def value_of(token: ConfigValue) -> ConfigValue:
        text = lookup("value", str(token))
        return token if text is None else json.loads(text)

    unflagged = replace(
        run, projected=False, name_table=None, artifacts=dict.fromkeys(run.artifacts, WITHHELD_ARTIFACT)
    )
    return _Renaming(lambda kind, token: lookup(kind, token) or token, value_of).run(unflagged)


def names_of(document: Skimmed) -> set[tuple[TokenKind, str]]:
    """All that a name table must hold to project this run."""
    run, cases = document
    checks = {verdict.assertion for case in cases for verdict in case.verdicts}
    checks |= {case.calibration.check for case in cases if case.calibration}
    used: set[tuple[TokenKind, str]] = {("check", name) for name in checks}
    used.update(("case", case.case_id) for case in cases)

    def note(kind: TokenKind, text: str) -> str:
        used.add((kind, text))
        return text

    _Renaming(note, lambda value: note("value", json.dumps(value))).run(_without_setup(run))
    return used


def _without_setup(run: Run) -> Run:
    """A pinned file keeps its digest, to be given a token by which the house's gate can tell a change."""
    bare, files = withhold_setup(run, NOTHING_EXTRA), run.artifacts
    pinned = {path: Artifact(files[path].sha, withheld=True) for path in run.pinned if path in files}
    return replace(bare, artifacts={**bare.artifacts, **pinned}, redacted=False)


class _Renaming:
    """Swaps every name in a run, in either direction, and orders each list by the new names.

    With `bare`, its cases and measures also lose all that may not cross.
    """

    def __init__(
        self,
        name: Callable[[TokenKind, str], str],
        value: Callable[[ConfigValue], ConfigValue],
        *,
        bare: bool = False,
    ) -> None:
        self._name = name
        self._value = value
        self._bare = bare
        self._check = once_each(self._verdict)

    def run(self, run: Run) -> Run:
        modules = run.modules_unchecked
        artifacts = {self._name("path", path): self._file(file) for path, file in run.artifacts.items()}
        return replace(
            run,
            results=sorted(map(self._case, run.results), key=lambda case: case.case_id),
            aggregate=_by_name(self._aggregate(verdict, len(run.results)) for verdict in run.aggregate),
            artifacts={path: artifacts[path] for path in sorted(artifacts)},
            pinned=self._names("path", run.pinned),
            target_config=self._config(run.target_config),
            judge_config=self._config(run.judge_config),
            modules_unchecked=None if modules is None else self._names("module", modules),
        )

    def _file(self, file: Artifact) -> Artifact:
        return Artifact(file.sha and str(self._value(file.sha)), withheld=True)

    def _names(self, kind: TokenKind, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(self._name(kind, name) for name in names))

    def _case(self, case: CaseResult) -> CaseResult:
        band = case.calibration
        if band is not None:
            band = CalibrationBand(self._name("check", band.check), band.assertion_id, band.low, band.high)
        suspended, responses = case.suspended, case.responses
        if self._bare:
            suspended, responses = (
                None if suspended is None else REDACTED,
                (WITHHELD_RESPONSE,) * len(responses),
            )
        verdicts = _by_name(map(self._check, case.verdicts))
        return CaseResult(
            self._name("case", case.case_id),
            verdicts,
            suspended,
            responses,
            case.canary,
            band,
            case.error_kind,
        )

    def _verdict(self, verdict: Verdict) -> Verdict:
        return self._named(verdict, self._name("check", verdict.score.name))

    def _aggregate(self, verdict: Verdict, cases: int) -> Verdict:
        family, group = split_grouped_name(verdict.name)
        if group is None:
            return self._named(verdict, self._name("check", family), cases)
        named = self._named(
            verdict, grouped_name(self._name("check", family), self._name("group", group)), cases
        )
        # This identity is a digest of the group's label, which the house could confirm by guessing.
        return replace(named, assertion_id=self._name("group_id", verdict.assertion_id))

    def _named(self, verdict: Verdict, name: str, out_of: int | None = None) -> Verdict:
        reason, metadata = verdict.reason, verdict.score.metadata
        if self._bare:
            reason, metadata = REDACTED, crossing_metadata(metadata, out_of=out_of)
        return restated(verdict, name=name, reason=reason, metadata=metadata)

    def _config(self, config: SystemConfig) -> SystemConfig:
        values = {self._name("setting", key): self._value(value) for key, value in config.values.items()}
        return SystemConfig(
            {key: values[key] for key in sorted(values)},
            self._names("setting", config.withheld),
            self._names("judge", config.identities),
        )


def _by_name(verdicts: Iterable[Verdict]) -> tuple[Verdict, ...]:
    # The sort is stable, so two occurrences of one check still pair in their order.
    return tuple(sorted(verdicts, key=attrgetter("score.name", "assertion_id")))
