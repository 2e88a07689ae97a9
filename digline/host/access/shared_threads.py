"""A suite's threads as the house may read them. This module has no way to a comment or a draft."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import structs

from digline.cases.stand_in_texts import to_case
from digline.core.cases import Case
from digline.core.findings.finding import Kind, kind_in
from digline.core.gate.opaque_ids import opaque_id
from digline.core.threads import Message, SharedThread, Subject
from digline.host.requests.told import known_check_names
from digline.host.threads.subjects import later_pass, require_subject
from digline.store.base.layout import StoredSuite
from digline.store.index.scores import RunMeasures, measures
from digline.store.threads.messages import MESSAGES
from digline.store.threads.table import Head

_INDEX_TIMEOUT_S = 1.0


@dataclass(frozen=True)
class Thread:
    """`run` and `passes_in` are what this reader may call those runs. `case` is its subject's."""

    run: str
    case: str
    run_made_at: str
    messages: Sequence[Message]
    closed: bool
    passes_in: str | None

    @property
    def finding(self) -> Kind | None:
        return kind_in(self.case)

    @property
    def token(self) -> str:
        return Subject(self.run, self.case).token

    @property
    def posts(self) -> Sequence[tuple[Message | None, Any]]:
        return [(message, None) for message in self.messages]

    @property
    def last_at(self) -> str:
        return max((message.at for message in self.messages), default="")

    @property
    def unanswered(self) -> bool:
        """The owner's side knows when a reply was written. It answers no question that came after that."""
        posts = [
            (message.kind == "question", (note or message).at) for message, note in self.posts if message
        ]
        return not self.closed and bool(posts) and max(posts, key=lambda post: post[1])[0]

    def for_the_api(self) -> SharedThread:
        entries = msgspec.convert(self.messages, list[SharedThread.Entry], from_attributes=True)
        return SharedThread(self.run, self.token or None, self.closed, self.passes_in, entries, self.finding)


class SharedThreads:
    """`key_of` finds a run as this reader may. `reading` decides how much a refusal tells."""

    def __init__(
        self,
        stored: StoredSuite,
        key_of: Callable[[str], str],
        reading: Callable[[], AbstractContextManager[None]],
        *,
        counts_only: bool,
    ) -> None:
        self._stored, self._key_of, self._reading = stored, key_of, reading
        self._counts_only = counts_only

    def subject(self, reference: str, token: str) -> Subject:
        with self._reading():
            return require_subject(self._stored, self._key_of(reference), token)

    def about(self, subject: Subject) -> Thread:
        """An empty one, if nobody has written yet."""
        with self._reading():
            return self._thread(subject, self._heads(subject.run).get(subject), _INDEX_TIMEOUT_S)

    def page(self, start: int, count: int, run: str | None = None) -> tuple[list[Thread], int]:
        """With how many there are. The open ones come first, and then the newest."""
        with self._reading():
            heads = self._heads(run)
            order = sorted(heads, key=lambda each: (not heads[each].closed, heads[each].at), reverse=True)
            part = order[start : start + count]
            return [self._thread(each, heads[each], _INDEX_TIMEOUT_S / len(part)) for each in part], len(
                order
            )

    def waiting(self) -> list[Subject]:
        """The open ones in which the other side wrote last."""
        with self._reading():
            heads = self._heads(None).items()
        found = (each for each, head in heads if not head.closed and head.kind != "question")
        return [Subject(self._run_id(each.run), each.case) for each in found]

    def stand_ins(self) -> list[Case]:
        with self._reading(), MESSAGES.reading(self._stored) as table:
            found = table.where("kind = 'stand_in'")
            return [to_case(each.text, each.id, subject.case) for subject, each in found if not each.gone]

    def check_names(self) -> Mapping[str, str]:
        """By their tokens."""
        with self._reading():
            return known_check_names(self._stored)

    def _heads(self, run: str | None) -> dict[Subject, Head]:
        with MESSAGES.reading(self._stored) as table:
            return table.heads(run)

    def _thread(self, subject: Subject, head: Head | None, timeout_s: float) -> Thread:
        stored = self._stored
        run = measures(stored, [subject.run], timeout_s).found.get(subject.run) if head else None
        return Thread(
            self._run_id(subject.run),
            subject.case,
            run.created_at if isinstance(run, RunMeasures) else "",
            self._messages(subject),
            bool(head and head.closed),
            later_pass(stored, subject, timeout_s) if head and not self._counts_only else None,
        )

    def _messages(self, subject: Subject) -> list[Message]:
        with MESSAGES.reading(self._stored) as table:
            return [structs.replace(each, text="") if each.gone else each for each in table.about(subject)]

    def _run_id(self, key: str) -> str:
        return opaque_id(key) if self._counts_only else key
