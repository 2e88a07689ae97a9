"""What is run in the place of an erased case, which a file may still list."""

from collections.abc import Iterable

from digline.core.cases import Case
from digline.core.perimeter.erased_cases import marker_for
from digline.core.perimeter.mentions import ERASED
from digline.store.name_table.erased_ids import ErasedCases


def with_placeholders(cases: Iterable[Case], erased: ErasedCases) -> list[Case]:
    found = (_placeholder(case, token) if (token := erased.token_of(case.id)) else case for case in cases)
    return list({case.id: case for case in found}.values())


def _placeholder(case: Case, token: str) -> Case:
    """The group stays, since the hash of the rules covers the groups. It is not stored with the run."""
    label = case.label if case.ordinary else "positive"
    return Case(marker_for(token), suspended=ERASED, label=label, group=case.group)
