"""A gate as JUnit XML, which every CI server can show."""

from collections import Counter
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from digline.report.gate.checklist import ChecklistRow
from digline.report.language import Language
from digline.report.visible import visible

_ELEMENTS = {"failed": "failure", "error": "error", "skipped": "skipped"}
# Some servers need a time. A gate only reads results, so none of its tests takes any.
_TIME = "0.000"


def render_junit(suite: str, rows: Iterable[ChecklistRow], words: Language) -> str:
    root = Element("testsuites", name="digline", time=_TIME)
    tests = SubElement(root, "testsuite", name=suite, time=_TIME)
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row.status] += 1
        test = SubElement(tests, "testcase", classname=f"{suite}.{row.part}", name=row.name, time=_TIME)
        if lines := [visible(words.spell(line)) for line in row.lines]:
            if row.status == "passed":
                told = SubElement(test, "system-out")
            else:
                told = SubElement(test, _ELEMENTS[row.status], message=lines[0])
            told.text = "\n".join(lines)
    totals = {"failures": counts["failed"], "errors": counts["error"], "skipped": counts["skipped"]}
    for element in (root, tests):
        element.attrib.update({key: str(n) for key, n in {"tests": counts.total(), **totals}.items()})
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
