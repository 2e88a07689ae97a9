"""Writing to a terminal: translated, in colour only for a person, and with no hidden characters."""

import json
import os
import shutil
import traceback
from pathlib import Path

import click

from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.report.language import language
from digline.report.visible import visible
from digline.store.base.files import writing

STATE_COLOURS: dict[str, str] = {
    "baseline": "blue",
    "worse": "red",
    "unjudged": "magenta",
    "loosened": "yellow",
    "not_worse": "green",
    "no_baseline": "blue",
}


class Terminal:
    def __init__(self, locale: str) -> None:
        self.locale = locale
        self.words = language(locale)

    def line(
        self,
        text: Phrase | str = "",
        *,
        indent: int = 0,
        colour: str | None = None,
        bold: bool = False,
        stderr: bool = False,
    ) -> None:
        """An `aside` goes to standard error, which leaves standard output to the command's answer."""
        plain = " " * indent + visible(self.words.spell(text))
        styled = click.style(plain, fg=colour, bold=bold or None) if colour or bold else plain
        click.echo(styled, err=stderr, color=False if os.environ.get("NO_COLOR") else None)

    def heading(self, text: Phrase, colour: str | None = None) -> None:
        self.line()
        self.line(text, colour=colour, bold=True)

    def json(self, document: object) -> None:
        click.echo(json.dumps(document, indent=2, sort_keys=True))

    def document(self, text: str | bytes, path: Path | None) -> None:
        data = text.encode() if isinstance(text, str) else text
        if path is None:
            click.echo(data, nl=False)
            return
        if ".digline" in path.resolve().parts:
            raise Refusal(say("{path} is inside a store.", path=str(path)), say("Write it somewhere else."))
        with writing(path):
            _write_whole(path, data)

    def refusal(self, refusal: Refusal) -> None:
        self.line(refusal.message, colour="red", bold=True, stderr=True)
        if refusal.cause:
            self.line(refusal.cause, indent=2, stderr=True)
        if refusal.fix:
            self.line(refusal.fix, stderr=True)

    def report_error(self, error: BaseException) -> bool:
        """Whether it was a refusal."""
        if isinstance(error, OSError):  # a path or a disk, and no fault of digline's
            error = Refusal(say("The system refused an operation."), cause=str(error))
        if isinstance(error, Refusal):
            self.refusal(error)
            return True
        for line in "".join(traceback.format_exception(error)).splitlines():
            self.line(line, stderr=True)
        self.line(say("This is a bug in digline, and not a verdict on the run."), colour="red", stderr=True)
        return False

    def warn(self, warnings: list[Phrase]) -> None:
        for warning in warnings:
            self.line(warning, colour="yellow", stderr=True)


def _write_whole(path: Path, data: bytes) -> None:
    """A kill or a full disk leaves the earlier file, and never a part of this one."""
    replaceable = path.is_file() and not path.is_symlink() and os.access(path, os.W_OK)
    if not os.access(path.parent, os.W_OK) or (os.path.lexists(path) and not replaceable):
        path.write_bytes(data)  # a pipe, a device, or a file in someone else's folder
        return
    partial = path.with_name(f".digline-{os.urandom(8).hex()}")
    try:
        with partial.open("xb") as file:
            if replaceable:
                shutil.copymode(path, partial)
            file.write(data)
        try:
            partial.replace(path)
        except OSError:  # a file that is mounted into a container can only be written in place
            path.write_bytes(data)
    finally:
        partial.unlink(missing_ok=True)


def leave_to_the_exit(*large: object) -> None:
    """Freeing two large runs takes a twentieth of a command. A cycle waits for the collector, or the exit."""
    cycle: list[object] = [large]
    cycle.append(cycle)
