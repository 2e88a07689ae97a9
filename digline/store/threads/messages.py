"""All of a thread that the house may read: what it wrote, and what an owner released."""

from collections.abc import Iterable

from msgspec.structs import replace

from digline.core.perimeter.mentions import Mentions
from digline.core.threads import Message
from digline.store.threads.table import MIGRATIONS, ThreadArea, strike, texts_in


class _Messages(ThreadArea[Message]):
    shape = Message

    def texts_in(self, entry: Message) -> Iterable[str]:
        return texts_in(entry.kind, entry.text)

    def struck(self, entry: Message, mentions: Mentions) -> Message:
        """Each question is hidden from the house, which could list guesses and see which one is struck."""
        gone = "hidden" if entry.kind == "question" else entry.gone
        return replace(entry, text=strike(entry.kind, entry.text, mentions), gone=gone)


MESSAGES = _Messages("{tenant}/messages/{suite}.sqlite", version=len(MIGRATIONS))
