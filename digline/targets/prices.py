"""What a model costs, as its suite declares. digline has no price list, which would go stale."""

from dataclasses import asdict, dataclass
from math import fsum

from digline.core.identity import canonical, digest
from digline.core.usage import Usage
from digline.core.validation import require_amount


@dataclass(frozen=True, slots=True)
class ModelPrice:
    """What a model charges, in US dollars for a million tokens. Give it to a target or a judge as `pricing`.

    There is no built-in price list. The cache rates are optional, but a call with cached tokens and no rate
    for them has an unknown cost, which makes a `CostBudget` an error. A target's price is part of
    `config_hash`.

    >>> price = ModelPrice(input_per_mtok=3, output_per_mtok=15)
    >>> price.cost(Usage(input_tokens=1000, output_tokens=200))
    0.006
    """

    input_per_mtok: float
    output_per_mtok: float
    cache_read_per_mtok: float | None = None
    cache_write_per_mtok: float | None = None

    def __post_init__(self) -> None:
        for name, rate in asdict(self).items():
            if rate is not None or not name.startswith("cache"):
                require_amount(f"ModelPrice.{name}", rate)
                object.__setattr__(self, name, float(rate))

    def cost(self, usage: Usage) -> float | None:
        """Return the cost of one call in US dollars, or None if some of its tokens have no rate."""
        billed = [
            (usage.input_tokens, self.input_per_mtok),
            (usage.output_tokens, self.output_per_mtok),
            (usage.cache_read_tokens, self.cache_read_per_mtok),
            (usage.cache_write_tokens, self.cache_write_per_mtok),
        ]
        if any(tokens and rate is None for tokens, rate in billed):
            return None
        return fsum(tokens * (rate or 0) for tokens, rate in billed) / 1_000_000

    def digest(self, model: str) -> str:
        """Return the digest of this price for a model, which goes into `config_hash`.

        It is there because a cost budget means something else at another price.
        """
        return digest(canonical({"model": model, **asdict(self)}))
