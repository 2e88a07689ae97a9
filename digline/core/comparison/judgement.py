"""A run, its baseline if there is one, and what comparing them found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from digline.core.comparison.deltas import Comparison, compare
from digline.core.comparison.headline import Headline, headline
from digline.core.comparison.setup_changes import artifact_deltas, config_deltas
from digline.core.document.run import Run
from digline.core.perimeter.projection import Minter, project
from digline.core.perimeter.redaction import Disclosure, redact, withhold_setup


@dataclass(frozen=True, slots=True)
class Judgement:
    """Redacting or projecting keeps the headline, so the verdict is the same for every reader."""

    run: Run
    baseline: Run | None
    comparison: Comparison | None
    headline: Headline

    @classmethod
    def of(cls, run: Run, baseline: Run | None) -> Self:
        comparison = compare(run, baseline) if baseline else None
        return cls(run, baseline, comparison, headline(comparison, run, baseline))

    def redacted(self, disclosure: Disclosure) -> Self:
        return self._showing(lambda run: redact(run, disclosure))

    def projected(self, mint: Minter) -> Self:
        return self._showing(lambda run: project(run, mint))

    def with_setup_withheld(self, disclosure: Disclosure) -> Self:
        run = withhold_setup(self.run, disclosure)
        if self.baseline is None or self.comparison is None:
            return replace(self, run=run)
        baseline = withhold_setup(self.baseline, disclosure)
        comparison = replace(
            self.comparison,
            artifact_deltas=artifact_deltas(run, baseline),
            target_config_deltas=config_deltas(run.target_config, baseline.target_config),
            judge_config_deltas=config_deltas(run.judge_config, baseline.judge_config),
        )
        return replace(self, run=run, baseline=baseline, comparison=comparison)

    def _showing(self, shown: Callable[[Run], Run]) -> Self:
        run, baseline = shown(self.run), self.baseline and shown(self.baseline)
        return replace(
            self, run=run, baseline=baseline, comparison=compare(run, baseline) if baseline else None
        )
