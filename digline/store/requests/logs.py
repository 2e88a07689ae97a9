"""What a request's commands printed."""

from collections.abc import Iterator
from typing import Literal

from digline.core.document.json_text import to_json
from digline.core.document.parts import Record
from digline.store.base.files import remove_file
from digline.store.base.layout import Area, PersonalArea, StoredSuite
from digline.store.base.personal_data import CaseData, Erasure, PersonalData, record
from digline.store.requests.queue import reading_queue


class Log(Record, frozen=True):
    log_version: Literal[1]
    at: str
    text: str
    cases: tuple[str, ...] = ()  # the ids of those that the commands were given


class _Logs(PersonalArea):
    """Each file is named after its request."""

    def personal_data(self, suite: StoredSuite) -> Iterator[PersonalData]:
        for _, log in self.logs(suite):
            yield from map(CaseData, log.cases)
            yield record(log.text)

    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """The whole log goes: nobody can say in what form a program printed a case."""
        for name, log in self.logs(suite):
            had_them = not {*erasure.tokens, *erasure.struck}.isdisjoint(log.cases)
            if had_them or erasure.mentions(log.text) or erasure.record(log.text) != log.text:
                remove_file(self.file(suite, name))

    def prune(self, suite: StoredSuite, before: str) -> None:
        for name, log in self.logs(suite):
            if log.at < before:
                remove_file(self.file(suite, name))

    def logs(self, suite: StoredSuite) -> Iterator[tuple[str, Log]]:
        return ((name, log) for name in self.keys(suite) if (log := self.read(suite, Log, name)))


class _RunLogs(_Logs):
    def remove_run(self, suite: StoredSuite, key: str) -> None:
        if self.keys(suite):
            with reading_queue(suite) as queue:
                for request in queue.of_run(key):
                    remove_file(self.file(suite, request.id))


class _SetupLogs(_Logs):
    def erase(self, suite: StoredSuite, erasure: Erasure) -> None:
        """All of them. The house reads these, and would learn the name from which ones went."""
        for path in self.files(suite):
            remove_file(path)


RUN_LOGS = _RunLogs("{tenant}/run-logs/{suite}/{name}.json", version=1)
SETUP_LOGS = _SetupLogs("{tenant}/setup-logs/{suite}/{name}.json", version=1)


def write_log(area: Area, suite: StoredSuite, request_id: str, log: Log) -> None:
    area.write(suite, to_json(log), request_id)


def read_log(area: Area, suite: StoredSuite, request_id: str) -> str | None:
    log = area.read(suite, Log, request_id)
    return log.text if log else None
