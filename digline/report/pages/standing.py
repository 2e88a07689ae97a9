"""What stands around a verdict, and may change while the verdict does not."""

from typing import NamedTuple

from digline.core.decisions import RecordedDecision
from digline.core.gate.request_status import Lapse, Superseded, lapse_of
from digline.core.gate.verdict import EXIT_OK, EXIT_UNJUDGED, EXIT_WORSE
from digline.core.run_details import RunInfo
from digline.report.pages.run_report import RunReport


class Standing(NamedTuple):
    """A page and a file both show it. The last three are for those who may see names."""

    superseded: Superseded | None = None
    accepted: bool = False
    rejected: bool = False
    decision: RecordedDecision | None = None  # by which it is either
    info: RunInfo | None = None
    by_own_checks: RunReport | None = None  # the same answers, while those checks wait for an approval

    @property
    def lapsed(self) -> Lapse | None:
        return lapse_of(self.superseded)

    def exit_code(self, of_the_verdict: int) -> int:
        """A trial that was rejected or has lapsed never passes."""
        return EXIT_WORSE if self.rejected else of_the_verdict or (EXIT_UNJUDGED if self.lapsed else EXIT_OK)

    def as_json(self, exit_code: int) -> dict[str, object]:
        """What outweighs a verdict's own fields, if anything does."""
        found = {name: value for name in ("lapsed", "rejected") if (value := getattr(self, name))}
        return found | {"exit_code": self.exit_code(exit_code)} if found else {}


ALONE = Standing()
