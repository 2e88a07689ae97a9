"""Print what programs may rely on: `make surface` records it, and a test holds the code to that record."""

import importlib
import inspect
from collections.abc import Iterator
from dataclasses import is_dataclass

import click

from digline.cli.entry import COMMANDS, digline
from digline.server.routes import ROUTES

PACKAGES = ("core", "run", "targets", "store", "report", "host")


def commands() -> Iterator[tuple[str, click.Command]]:
    for name in COMMANDS:
        command = digline.get_command(None, name)
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", each) for inner, each in command.commands.items())
        else:
            yield name, command


def surface() -> Iterator[str]:
    for package in PACKAGES:
        module = importlib.import_module(f"digline.{package}")
        yield from (
            f"{package}.{name}{_parameters(getattr(module, name))}" for name in sorted(module.__all__)
        )
    for name, command in commands():
        flags = (flag + "!" * each.required for each in command.params for flag in each.opts if "--" in flag)
        yield " ".join(("digline", name, *sorted(flags)))
    yield from (f"{route.method} {route.path}" for route in ROUTES)


def _parameters(value: object) -> str:
    """Their names, order and kinds, and whether each may be left out."""
    if not (
        inspect.isfunction(value)
        or is_dataclass(value)
        or (inspect.isclass(value) and inspect.isfunction(value.__init__))
    ):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "?")


if __name__ == "__main__":
    print(*surface(), sep="\n")
