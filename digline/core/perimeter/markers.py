"""What stands for a case once it has been erased: its token, which now resolves to nothing."""

import re

from digline.core.perimeter.classification import TOKEN_PATTERN

_MARKER = re.compile(f"erased:({TOKEN_PATTERN})")


def marker_for(token: str) -> str:
    return f"erased:{token}"


def erased_token(case_id: str) -> str | None:
    """The token of an erased case, and None for any other."""
    found = _MARKER.fullmatch(case_id)
    return found[1] if found else None
