"""Narrowing a list of runs."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass

from digline.core.document.run import Run
from digline.core.run_details import RunInfo
from digline.core.spelling import plain
from digline.host.runs.run_list import Listing
from digline.store.base.layout import StoredSuite
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary
from digline.store.runs.details import RunDetails

# A verdict as it is asked for, and the tone that it has in a list.
VERDICTS = {
    "worse": "worse",
    "unjudged": "unjudged",
    "caution": "loosened",
    "not_worse": "not_worse",
    "baseline": "baseline",
    "no_baseline": "no_baseline",
}


@dataclass(frozen=True, slots=True)
class RunFilter:
    """What is empty narrows nothing. Each word of `text` may be in any of the four fields before it."""

    label: str = ""
    commit: str = ""
    environment: str = ""
    started_by: str = ""
    text: str = ""
    verdict: str = ""

    def __bool__(self) -> bool:
        return any(astuple(self))

    def applied_to(self, listing: Listing, infos: Mapping[str, RunInfo]) -> list[RunSummary | Damaged]:
        return [
            run
            for run in listing.runs
            if self._has_verdict(listing, run) and self._has_words(run, infos.get(run.key))
        ]

    def _has_verdict(self, listing: Listing, run: RunSummary | Damaged) -> bool:
        if self.verdict == "baseline":
            return listing.baseline is not None and run.key == listing.baseline.key
        return not self.verdict or listing.tone_of(run) == VERDICTS.get(self.verdict)

    def _has_words(self, run: RunSummary | Damaged, info: RunInfo | None) -> bool:
        label, who = (info.label, f"{info.started_by} {info.started_with}") if info else ("", "")
        commit, environment = (
            ("", "") if isinstance(run, Damaged) else (run.git_commit or "", run.environment)
        )
        everything = plain(" ".join((label, commit, environment, who)))
        return (
            plain(self.label) in plain(label)
            and commit.startswith(self.commit.lower())
            and plain(self.environment) in ("", plain(environment))
            and plain(self.started_by) in plain(who)
            and all(word in everything for word in plain(self.text).split())
        )


def run_infos(stored: StoredSuite, runs: Iterable[RunSummary | Damaged | Run]) -> dict[str, RunInfo]:
    return {run.key: info for run in runs if (info := RunDetails(stored, run.key).info())}
