"""When an erased case comes back, it is set aside under its marker: never asked, and never stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from digline.core.cases import Case
from digline.core.perimeter.erasure import ERASED
from digline.core.perimeter.markers import marker_for
from digline.run.suite import Suite
from digline.store.forgetting.erasure import admitted
from digline.store.layout import StoredSuite


@contextmanager
def without_erased(stored: StoredSuite, suite: Suite) -> Iterator[Suite]:
    """Make and store the run inside this block: an erasure waits for its end."""
    with admitted(stored) as erased:
        cases = [_stand_in(case, t) if (t := erased.token_of(case.id)) else case for case in suite.cases]
        yield (
            replace(suite, cases=list({case.id: case for case in cases}.values())) if erased.tokens else suite
        )


def _stand_in(case: Case, token: str) -> Case:
    """The group stays, since the hash of the rules covers the groups. It is not stored with the run."""
    label = case.label if case.ordinary else "positive"
    return Case(marker_for(token), suspended=ERASED, label=label, group=case.group)
