"""What stands around a report, and may change while its verdict does not."""

from typing import NamedTuple

from digline.core.gate.request_status import Lapse, Superseded, lapse_of
from digline.core.run_details import RunInfo
from digline.report.pages.run_report import RunReport


class Standing(NamedTuple):
    """A page and a file both show it. The last two are for those who may see names."""

    superseded: Superseded | None = None
    accepted: bool = False
    info: RunInfo | None = None
    by_own_checks: RunReport | None = None  # the same answers, while those checks wait for an approval

    @property
    def lapsed(self) -> Lapse | None:
        return lapse_of(self.superseded)


ALONE = Standing()
