"""A run without its reasons and answers. It still names its cases: only a projection does not."""

from collections.abc import Set
from dataclasses import dataclass, replace

from digline.core.document.claims import TOPOLOGY
from digline.core.document.classification import crossing_metadata
from digline.core.document.codec import run_to_bytes
from digline.core.document.parts import REDACTED, WITHHELD_ARTIFACT, WITHHELD_RESPONSE, SystemConfig
from digline.core.document.run import CaseResult, Run
from digline.core.phrases import say
from digline.core.validation import invalid
from digline.core.verdicts import GROUPS, LATER_SCORES, RETRIED, Verdict, restated

# Behind a custom endpoint these describe the owner's deployment and contract.
_PRIVATE_AT_ENDPOINT = frozenset(
    {"resolved_model", "input_per_mtok", "output_per_mtok", "cache_read_per_mtok", "cache_write_per_mtok"}
)


@dataclass(frozen=True, slots=True)
class Disclosure:
    """What a suite lets through redaction that would otherwise be removed.

    `score_metadata` and `run_metadata` name the keys to keep in the metadata of verdicts and of the run.
    `artifacts=True` keeps the text and digest of the files under test. Reasons and recorded answers are
    always removed. A projection ignores the disclosure.

    >>> disclosure = Disclosure(run_metadata={"ticket"})
    >>> suite = Suite("northwind", "ci", "support", [Contains("yes")], [Case("a")], disclosure=disclosure)
    >>> run = execute(
    ...     suite,
    ...     lambda case: Response("yes"),
    ...     created_at="2026-03-01T09:00:00+00:00",
    ...     run_metadata={"ticket": "OPS-12", "customer": "Anna Rossi"},
    ... )
    >>> redact(run, suite.disclosure).metadata
    {'ticket': 'OPS-12'}
    """

    score_metadata: Set[str] = frozenset()
    run_metadata: Set[str] = frozenset()
    artifacts: bool = False

    def __post_init__(self) -> None:
        for name in ("score_metadata", "run_metadata"):
            if isinstance(keys := getattr(self, name), str):
                raise invalid(f"Disclosure.{name}", keys, say("Give a list of texts."))
            object.__setattr__(self, name, frozenset(keys))


NOTHING_EXTRA = Disclosure()


def redact(run: Run, disclosure: Disclosure = NOTHING_EXTRA) -> Run:
    """Return a copy of a run without its reasons and answers. It still has the case ids: see `project`.

    It also removes the text and digest of files, the run's metadata, and verdict metadata other than numbers
    and flags, except where `disclosure` lets them through. It withholds the settings `base_url` and
    `fingerprint`, and where there is a `base_url`, also `resolved_model` and prices.

    A run does not hold its suite's disclosure, so pass it. A projection is returned as it is.
    """
    if run.projected:
        return run
    return replace(
        withhold_setup(run, disclosure),
        redacted=True,
        results=[_redact_case(case, disclosure) for case in run.results],
        aggregate=[_redact_verdict(verdict, disclosure) for verdict in run.aggregate],
        metadata={key: value for key, value in run.metadata.items() if key in disclosure.run_metadata},
    )


def withhold_setup(run: Run, disclosure: Disclosure) -> Run:
    """Only the files and the settings of `redact`, for output that has no place for the rest."""
    if run.projected:  # it has none of either, and a copy would be checked all over again
        return run
    return replace(
        run,
        artifacts=run.artifacts if disclosure.artifacts else dict.fromkeys(run.artifacts, WITHHELD_ARTIFACT),
        target_config=redact_config(run.target_config),
        judge_config=redact_config(run.judge_config),
    )


def redact_config(config: SystemConfig) -> SystemConfig:
    at_endpoint = config.values.get("base_url") is not None or "base_url" in config.withheld
    private = (TOPOLOGY | _PRIVATE_AT_ENDPOINT if at_endpoint else TOPOLOGY) & config.values.keys()
    return SystemConfig(
        {key: value for key, value in config.values.items() if key not in private},
        tuple(sorted({*config.withheld, *private})),
        config.identities,
    )


def _redact_case(case: CaseResult, disclosure: Disclosure) -> CaseResult:
    return replace(
        case,
        verdicts=[_redact_verdict(verdict, disclosure) for verdict in case.verdicts],
        suspended=None if case.suspended is None else REDACTED,
        responses=[WITHHELD_RESPONSE] * len(case.responses),
    )


def _redact_verdict(verdict: Verdict, disclosure: Disclosure) -> Verdict:
    metadata = {
        key: value
        for key, value in verdict.score.metadata.items()
        if isinstance(value, int | float) or key in disclosure.score_metadata
    }
    # The gate's own numbers stay, so that a redacted run has the same verdict.
    metadata |= crossing_metadata(
        {k: v for k, v in verdict.score.metadata.items() if k in (LATER_SCORES, GROUPS, RETRIED)}
    )
    return restated(verdict, name=verdict.name, reason=REDACTED, metadata=metadata)


def run_to_json(run: Run, *, redacted: bool = False, disclosure: Disclosure = NOTHING_EXTRA) -> str:
    """Return a run as its JSON document, which `run_from_json` reads back.

    It holds all that the run does, including any recorded answers. With `redacted=True` the run goes through
    `redact` first, and only then does `disclosure` apply.
    """
    return run_to_bytes(redact(run, disclosure) if redacted else run).decode()
