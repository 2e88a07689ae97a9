"""An owner's decision about a run, as people read it."""

from dataclasses import dataclass

from digline.core.events import Disposition


@dataclass(frozen=True, slots=True)
class RecordedDecision:
    """Who and why are never given to the house."""

    run: str
    disposition: Disposition
    at: str
    by: str
    reason: str
    reason_erased: bool = False
