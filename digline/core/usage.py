"""What calls to a model consumed."""

from dataclasses import dataclass, fields

from digline.core.validation import require_count


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens of one call. Cache counts are outside `input_tokens`; thinking is inside `output_tokens`."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    thinking_tokens: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name != "thinking_tokens" or self.thinking_tokens is not None:
                require_count(f"Usage.{field.name}", getattr(self, field.name))
