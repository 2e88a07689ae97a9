"""What an account can be in a tenant, and what an API token can be allowed."""

from typing import Literal, cast, get_args

from digline.core.phrases import Phrase, say
from digline.core.validation import require_choice

Role = Literal["reader", "editor", "house", "owner"]
SEE_NAMES: frozenset[Role] = frozenset({"reader", "editor", "owner"})
KEEP_CASES: frozenset[Role] = frozenset({"editor", "owner"})
ROLE_WORDS: dict[Role, Phrase] = {
    "reader": say("Reader"),
    "editor": say("Editor"),
    "owner": say("Data owner"),
    "house": say("Software house"),
}


# What an API token can be allowed to do. Whatever it reads is what the house reads.
TokenRight = Literal["read", "request"]


def role_named(text: str) -> Role:
    require_choice("role", text, get_args(Role))
    return cast(Role, text)
