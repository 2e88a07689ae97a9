"""The checks: each is a frozen dataclass that turns one answer into a verdict."""
