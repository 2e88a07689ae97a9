"""The parts of a run whose value is also their stored form."""

from typing import Literal

from msgspec import Struct, field

from digline.core.outputs import OutputKind

ConfigValue = str | int | float | bool | None
ErrorKind = Literal["raised", "shape"]

# Stands where a redacted run had a reason.
REDACTED = "<redacted>"


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field without a default is always written. An unknown one is refused, never dropped."""


class Tokens(Record, frozen=True):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    thinking_tokens: int | None = None


class CallTotals(Record, frozen=True):
    """`counted` of the `calls` reported their tokens. The two flags are None where nobody can know."""

    calls: int
    counted: int
    spent_usd: float
    tokens: Tokens | None = None
    every_call_seen: bool | None = None
    every_cost_known: bool | None = None


class RunUsage(Record, frozen=True):
    target: CallTotals
    judge: CallTotals


class RecordedToolCall(Record, frozen=True):
    tool: str | None = None
    tool_absence: str | None = None
    arguments: str | None = None
    status: str = "success"
    result: str | None = None
    result_absence: str | None = None


class RecordedResponse(Record, frozen=True):
    """One answer. `output` is JSON text unless its `kind` is text."""

    output: str | None = None
    kind: OutputKind | None = None
    input: str | None = None
    cost_usd: int | float | None = None
    latency_ms: int | float | None = None
    tool_calls: tuple[RecordedToolCall, ...] | None = None
    usage: Tokens | None = None
    withheld: bool = False
    oversize: bool = False


class CalibrationBand(Record, frozen=True):
    check: str
    assertion_id: str
    low: float
    high: float


class Artifact(Record, frozen=True):
    """A file under test, such as a prompt, as a run records it.

    `sha` is the SHA-256 digest of its bytes. `text` is None if the file is not UTF-8. `withheld` says that
    redaction or projection removed both.
    """

    sha: str = ""
    text: str | None = None
    withheld: bool = False


class SystemConfig(Record, frozen=True):
    """The settings of the target or of the judges, as a run records them.

    `values` holds settings such as `provider` and `model`. `withheld` names those that redaction removed.
    `identities` lists the judges as `provider/model`. When they are different models, `values` is empty.
    """

    values: dict[str, ConfigValue] = field(default_factory=dict)
    withheld: tuple[str, ...] = ()
    identities: tuple[str, ...] = ()

    @property
    def recorded(self) -> bool:
        """Whether the run recorded any settings or judges, even if they are now withheld."""
        return bool(self.values or self.withheld or self.identities)


class CaseNote(Record, frozen=True):
    """What pages show of a case beyond its result. It is stored beside the run, and never projected."""

    group: str | None = None
    expected: str | None = None


WITHHELD_RESPONSE = RecordedResponse(withheld=True)
WITHHELD_ARTIFACT = Artifact(withheld=True)
