"""One test for each row of a gate. Nothing is run or written: the stored run is read."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from digline.core.gate.judgement import Judgement
from digline.core.policy import Overrides
from digline.core.refusals import Refusal
from digline.host.runs.lookup import LATEST
from digline.host.suites.checkout import SuiteOptions
from digline.host.suites.import_scope import ImportScope
from digline.host.workspace import gate_judgement, open_workspace
from digline.report.gate.checklist import ChecklistRow, rows
from digline.report.gate.summary import GateSummary
from digline.report.language import language
from digline.report.visible import visible
from digline.store.base.files import store_root

_SUMMARY = "digline"


class Gates:
    def __init__(self, config: pytest.Config) -> None:
        self._specs = list(dict.fromkeys(config.getoption("--digline-suite")))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result += [
                SuiteGate.from_parent(collector, name=spec, nodeid=f"digline[{spec}]") for spec in self._specs
            ]
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """A verdict is put back if `-k`, `-m` or `--lf` took it out, or they could turn a red gate green."""
        verdicts = [item for item in items if isinstance(item, RowTest) and item.row.part == "gate"]
        yield
        items += [verdict for verdict in verdicts if verdict not in items]

    # Quoted, as pytest has this name only from 8.4 on.
    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        """From the reports, as under xdist this process collects nothing."""
        for report in terminalreporter.getreports("passed"):
            for text in (text for name, text in report.user_properties if name == _SUMMARY):
                terminalreporter.section(report.nodeid)
                terminalreporter.write_line(str(text))


class SuiteGate(pytest.Collector):
    def collect(self) -> Iterator["RowTest"]:
        words = language("en")
        try:
            words = language(self._setting("locale") or "en")
            found = list(rows(GateSummary(self._decide())))
        except Refusal as refusal:
            told = [part for part in (refusal.message, refusal.cause, refusal.fix) if part]
            found = [ChecklistRow("gate", "verdict", "error", told)]
        for row in found:
            text = "\n".join(visible(words.spell(line)) for line in row.lines)
            yield RowTest.from_parent(self, name=f"{row.part}[{row.name}]", row=row, text=text)

    def _decide(self) -> Judgement:
        root = Path(self._setting("root") or ".").resolve()
        store = store_root(Path(self._setting("store") or os.environ.get("DIGLINE_STORE") or root))
        overrides = Overrides(
            gate=self._setting("gate"),
            false_alarms=self._setting("false-alarms"),
            may_lose=self._setting("may-lose"),
        )
        try:
            workspace = open_workspace(SuiteOptions(root, store, self.name))
            return gate_judgement(workspace, self._setting("run") or LATEST, overrides)
        finally:
            ImportScope.fresh()  # the other tests import the application in their own way

    def _setting(self, name: str) -> Any:
        return self.config.getoption(f"--digline-{name}")


class RowTest(pytest.Item):
    def __init__(self, *, row: ChecklistRow, text: str, **others: Any) -> None:
        super().__init__(**others)
        self.row, self._text = row, text
        if row.part == "gate" and row.status == "passed":  # a loosened rule is told even so
            self.user_properties.append((_SUMMARY, text))

    def setup(self) -> None:
        """What could not be judged is an error in pytest's sense too, and not a failure."""
        if self.row.status == "error":
            pytest.fail(self._text, pytrace=False)

    def runtest(self) -> None:
        if self.row.status == "failed":
            pytest.fail(self._text, pytrace=False)
        if self.row.status == "skipped":
            pytest.skip(self._text)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
