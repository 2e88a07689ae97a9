"""Bring locales/ into step with the source: `make catalogues`. Then translate what they lack."""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment, nodes

from digline.report.language import LANGUAGES, SOURCE_LANGUAGE

ROOT = Path(__file__).resolve().parent.parent
# Each function that words something, and how many of its arguments are the message.
WORDING = {"say": 1, "say_n": 2}

Message = str | tuple[str, ...]


def used_messages() -> Iterator[tuple[Message, str]]:
    """Each message in the source, with the file that uses it."""
    sources = [
        *((path, _in_python) for folder in ("digline", "server") for path in (ROOT / folder).rglob("*.py")),
        *((path, _in_template) for path in (ROOT / "templates").rglob("*.html")),
    ]
    for path, extract in sorted(sources, key=lambda source: source[0]):
        for forms in extract(path.read_text("utf-8")):
            yield forms[0] if len(forms) == 1 else forms, path.relative_to(ROOT).as_posix()


def _in_python(source: str) -> Iterator[tuple[str, ...]]:
    # Babel's own extractor misses a call that is an argument of another.
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in WORDING:
            yield tuple(ast.literal_eval(argument) for argument in node.args[: WORDING[node.func.id]])


def _in_template(source: str) -> Iterator[tuple[str, ...]]:
    for call in Environment().parse(source).find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name in WORDING:
            yield tuple(argument.as_const() for argument in call.args[: WORDING[call.node.name]])


def stored_catalogue(code: str) -> Catalog:
    if not (path := ROOT / "locales" / f"{code}.po").exists():
        return Catalog(code, header_comment="#", project="digline-dashboard", version="0.1", fuzzy=False)
    with path.open("rb") as file:
        return read_po(file)


def main() -> None:
    for code in LANGUAGES:
        stored = stored_catalogue(code)
        updated = Catalog(code, header_comment=stored.header_comment, fuzzy=False)
        updated.mime_headers = stored.mime_headers
        for message, path in used_messages():
            known = stored.get(message)
            translation = message if code == SOURCE_LANGUAGE else known.string if known else None
            blank = "" if isinstance(message, str) else ("",) * updated.num_plurals
            updated.add(message, translation or blank, locations=[(path, None)])
        with (ROOT / "locales" / f"{code}.po").open("wb") as file:
            write_po(file, updated, width=0, sort_output=True)


if __name__ == "__main__":
    main()
