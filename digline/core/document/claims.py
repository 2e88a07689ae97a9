"""The flags `redacted` and `projected` are verified, not believed."""

from collections.abc import Iterator
from itertools import chain

from digline.core.document.classification import breaches
from digline.core.document.parts import REDACTED, WITHHELD_RESPONSE
from digline.core.document.schema import RunRecord
from digline.core.phrases import say
from digline.core.refusals import Refusal

# Settings that describe the owner's network, and not the system under test.
TOPOLOGY = frozenset({"base_url", "fingerprint"})


def verify_claims(run: RunRecord) -> None:
    if run.projected:
        _refuse_any("projected", breaches(run))
    elif run.name_table is not None:
        _refuse_any("projected=false", iter(["name_table"]))
    elif run.redacted:
        _refuse_any("redacted", _unredacted(run))


def _unredacted(run: RunRecord) -> Iterator[str]:
    verdicts = chain(run.aggregate, *(case.verdicts for case in run.results))
    if any(verdict.reason != REDACTED for verdict in verdicts):
        yield "reason"
    if any(case.suspended_reason != REDACTED for case in run.results):
        yield "suspended_reason"
    if any(response != WITHHELD_RESPONSE for case in run.results for response in case.responses):
        yield "responses"
    if any(artifact.withheld and (artifact.sha or artifact.text) for artifact in run.artifacts.values()):
        yield "artifacts"
    yield from sorted(TOPOLOGY & {*run.target_config.values, *run.judge_config.values})


def _refuse_any(flag: str, fields: Iterator[str]) -> None:
    if field := next(fields, None):
        raise Refusal(
            say("A document marked {flag} cannot hold what is in its field {field}.", flag=flag, field=field),
            say("If it was edited, make it again from the stored run. If not, run the suite again."),
        )
