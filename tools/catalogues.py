"""Bring locales/ into step with the source: `make catalogues`. Then translate what it.po lacks."""

from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from digline.report.language import LANGUAGES, SOURCE_LANGUAGE

ROOT = Path(__file__).resolve().parent.parent
KEYWORDS = {"say": (1,), "say_n": (1, 2)}
SOURCES = {"digline": ("python", "*.py"), "server": ("python", "*.py"), "templates": ("jinja2.ext:babel_extract", "*.html")}


def used_messages() -> Iterator[tuple[str | tuple[str, ...], str]]:
    """Each message in the source, with the file that uses it."""
    for folder, (method, pattern) in SOURCES.items():
        for path in sorted((ROOT / folder).rglob(pattern)):
            for _, message, _, _ in extract_from_file(method, path, KEYWORDS, options={"silent": "false"}):
                yield message, path.relative_to(ROOT).as_posix()


def stored_catalogue(code: str) -> Catalog:
    with (ROOT / "locales" / f"{code}.po").open("rb") as file:
        return read_po(file)


def main() -> None:
    for code in LANGUAGES:
        stored = stored_catalogue(code)
        updated = Catalog(code, header_comment=stored.header_comment, fuzzy=False)
        updated.mime_headers = stored.mime_headers
        for message, path in used_messages():
            known = stored.get(message)
            translation = message if code == SOURCE_LANGUAGE else known.string if known else None
            updated.add(message, translation, locations=[(path, None)])
        with (ROOT / "locales" / f"{code}.po").open("wb") as file:
            write_po(file, updated, width=0)


if __name__ == "__main__":
    main()
