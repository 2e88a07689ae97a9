"""Choosing the reader for a file, and what holds for every format."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from digline.cases.delimited import delimited_rows
from digline.cases.json_objects import cases_in_json
from digline.cases.tables import at_line, cases_in_table
from digline.core.cases import Case
from digline.core.ceilings import CASES, CASES_FILE
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.inputs.declarations import located, placed
from digline.inputs.text_files import read_bytes, text_of

_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def load_cases(path: str | Path) -> list[Case]:
    r"""Read a list of cases from a JSON, JSON Lines, CSV, TSV or XLSX file.

    In JSON, each object has the fields of a `Case`. A table needs an `id` column. Its columns `expected`,
    `label`, `group`, `context`, `suspended` and `canary` set those fields, and any other becomes a variable,
    always as text. A relative path starts from the current folder.

    A file that is missing, malformed or repeats an id raises `Refusal`. So does one of more than 256 MB or
    200,000 cases, unless `DIGLINE_MAX_CASES_MB` or `DIGLINE_MAX_CASES` raises the limit.

    >>> from pathlib import Path
    >>> _ = Path("cases.csv").write_text("id,question,expected\nrefund,How long does it take?,14 days\n")
    >>> [(case.id, case.vars, case.expected) for case in load_cases("cases.csv")]
    [('refund', {'question': 'How long does it take?'}, '14 days')]
    """
    found = _numbered_cases(Path(path))
    cases: list[Case] = []
    lines: dict[str, int] = {}
    most = CASES.most(os.environ)
    with located(str(path)):
        for line, case in found:
            if case.id in lines:
                twice = say("The id {id} is on line {line} too.", id=repr(case.id), line=str(lines[case.id]))
                raise placed(Refusal(twice, say("Give each case an id of its own.")), at_line(line))
            lines[case.id] = line
            cases.append(case)
            if len(cases) > most:
                CASES.require(len(cases), say("The number of cases"), os.environ)
    return cases


def _numbered_cases(path: Path) -> Iterator[tuple[int, Case]]:
    """The cases come one at a time, so that too many are refused before all are built."""
    data, suffix = read_bytes(path, CASES_FILE), path.suffix.lower()
    if suffix in _WORKBOOKS or data.startswith(b"PK\x03\x04"):
        from digline.cases.workbooks import workbook_rows

        return cases_in_table(workbook_rows(data))
    text = text_of(data, str(path)).replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise Refusal(say("{path} is empty.", path=str(path)))
    if suffix in _JSON or (suffix not in _TABLES and re.match(r"\s*[\[{]", text)):
        return cases_in_json(text, lines=suffix != ".json")
    return cases_in_table(delimited_rows(text, usual="\t" if suffix == ".tsv" else ","))
