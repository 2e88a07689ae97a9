"""How much of anything digline reads. A ceiling of size is raised by its environment variable.

The core reads no environment, so callers pass `os.environ`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.core.validation import invalid

MEGABYTE = 2**20
DEEPEST = 200


@dataclass(frozen=True, slots=True)
class Ceiling:
    """`default` and the variable are in megabytes, or with a `unit` of 1, a count."""

    variable: str
    default: int
    unit: int = MEGABYTE

    def most(self, environ: Mapping[str, str]) -> int:
        """In bytes, or the count."""
        written = environ.get(self.variable, "").strip() or str(self.default)
        if not (written.isascii() and written.isdigit() and len(written) < 13 and int(written)):
            raise invalid(self.variable, written, say("Use a whole number, {least} or more.", least=1))
        return int(written) * self.unit

    def require(self, size: int, what: str | Phrase, environ: Mapping[str, str]) -> None:
        if size <= (most := self.most(environ)):
            return
        raise Refusal(
            say("{what} is over the limit of {most} MB.", what=what, most=most // MEGABYTE)
            if self.unit == MEGABYTE
            else say("{what} is over the limit of {most}.", what=what, most=most),
            say("To raise the limit, set {variable}.", variable=self.variable),
        )


ALIASES = Ceiling("DIGLINE_MAX_ALIASES_MB", 64)
CASES = Ceiling("DIGLINE_MAX_CASES", 200_000, unit=1)
CASES_FILE = Ceiling("DIGLINE_MAX_CASES_MB", 256)
CASES_UPLOAD = Ceiling("DIGLINE_MAX_CASES_UPLOAD_MB", 32)
DOCUMENT = Ceiling("DIGLINE_MAX_DOCUMENT_MB", 1024)
REPLY = Ceiling("DIGLINE_MAX_REPLY_MB", 32)
UPLOAD = Ceiling("DIGLINE_MAX_UPLOAD_MB", 128)


def require_shallow(data: object) -> None:
    """For parsed JSON or TOML: what is nested deeper could not be compared or stored."""
    level = [data]
    for _ in range(DEEPEST + 1):
        if not (nests := [item for item in level if isinstance(item, dict | list)]):
            return
        level = [inner for nest in nests for inner in (nest.values() if isinstance(nest, dict) else nest)]
    raise too_deep()


def too_deep() -> Refusal:
    return Refusal(say("Nesting is over the limit of {most} levels.", most=DEEPEST))
