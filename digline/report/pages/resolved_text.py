"""A text with its names back, laid out for reading."""

import re
from functools import cached_property

from digline.core.document.classification import RUN_KEY_PATTERN
from digline.core.document.codec import run_from_json
from digline.core.document.run import Run
from digline.core.gate.opaque_ids import OPAQUE_ID_PATTERN
from digline.core.perimeter.resolution import Resolution, ResolvedPiece
from digline.core.phrases import Phrase, say, say_n
from digline.core.refusals import unless_refused
from digline.core.verdicts import Status

_RUN_KEY = re.compile(rf"{RUN_KEY_PATTERN}\b|\b{OPAQUE_ID_PATTERN}\b")


def unnamed(piece: ResolvedPiece) -> Phrase:
    if piece.outcome == "erased":
        return say("[erased: {token}]", token=piece.token)
    return say("[unknown: {token}]", token=piece.token)


def tally(resolution: Resolution) -> list[Phrase]:
    named, erased, unknown = (resolution.count(outcome) for outcome in ("named", "erased", "unknown"))
    if not (named or erased or unknown):
        return [say("This text holds no token.")]
    said = [
        (named, say_n("{n} token has its name back.", "{n} tokens have their names back.", named)),
        (erased, say_n("{n} token is of an erased case.", "{n} tokens are of erased cases.", erased)),
        (
            unknown,
            say_n(
                "{n} token is not known in this suite.", "{n} tokens are not known in this suite.", unknown
            ),
        ),
    ]
    return [phrase for count, phrase in said if count]


class ResolvedText:
    """No page sends a whole large run, so it shows the beginning."""

    MOST_CHARACTERS, MOST_CASES = 60_000, 100

    def __init__(self, resolution: Resolution, text: str) -> None:
        projection = _projection_in(text) if resolution.is_json else None
        self.results = _results_of(projection) if projection else {}
        # A gate's log names its run before the baseline.
        self.run_key = projection.key if projection else next(iter(_RUN_KEY.findall(text)), None)
        self._all = resolution.pieces
        self.tally = tally(resolution)
        self.has_names = bool(resolution.count("named"))
        self.unnamed = unnamed
        self.suites = resolution.suites
        self.is_json = resolution.is_json

    @cached_property
    def pieces(self) -> list[ResolvedPiece]:
        shown, room = [], self.MOST_CHARACTERS
        for piece in self._all:
            if room <= 0:
                break
            shown.append(ResolvedPiece("text", piece.text[:room]) if piece.outcome == "text" else piece)
            room -= len(piece.text)
        return shown

    @property
    def is_cut(self) -> bool:
        return self.pieces != self._all

    @cached_property
    def cases(self) -> list[ResolvedPiece]:
        """Each once, in the order in which they come. In a projection, those that pass come last."""
        cases = dict.fromkeys(piece for piece in self._all if piece.kind == "case")
        return sorted(cases, key=lambda case: self.results.get(case.token, "pass") == "pass")


def _projection_in(text: str) -> Run | None:
    return unless_refused(lambda: run_from_json(text), [])


def _results_of(run: Run) -> dict[str, Status]:
    judged = [case for case in run.results if case.verdicts and case.ordinary]
    return {case.case_id: "error" if case.errored else "pass" if case.passes else "fail" for case in judged}
