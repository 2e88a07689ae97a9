"""A digest of the code that a suite's author wrote for a check or a judge.

It covers the class or the function, and whatever of the same package that names: helpers, base classes, and
the statements that set module-level constants. Comments and layout are no part of it.
"""

import ast
import dataclasses
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType, ModuleType

from digline.core.identity import digest

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_INSTALLED = {"site-packages", "dist-packages"}
_DEEPEST = 6  # a check, inside a repeated one, whose judge wraps a model


def code_digest(rule: object) -> str:
    """Empty for a built-in rule with no code of the author's in it."""
    sources = _Sources()
    for piece in _code_in(rule, _DEEPEST):
        sources.add(piece)
    return digest(sorted(sources.texts)) if sources.texts else ""


def _code_in(value: object, depth: int) -> Iterator[type | FunctionType]:
    """The classes and functions that a rule is made of."""
    inner: list[object] = []
    if isinstance(value, type | FunctionType):
        yield value
    elif isinstance(value, MethodType):
        inner = [value.__func__, value.__self__]
    elif isinstance(value, partial):
        inner = [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, tuple | list):
        inner = list(value)
    elif dataclasses.is_dataclass(value):
        yield type(value)
        inner = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif callable(value):
        yield type(value)
        inner = [getattr(value, name, None) for name in ("chat", "__wrapped__")]
    for each in inner if depth else ():
        yield from _code_in(each, depth - 1)


class _Sources:
    def __init__(self) -> None:
        self.texts: set[str] = set()
        self._seen: set[object] = set()
        self._trees: dict[str, ast.Module] = {}

    def add(self, code: type | FunctionType, *, named_in: str | None = None) -> None:
        """What an installed library defines counts only if it is the check, or is of the check's package."""
        if code in self._seen:
            return
        self._seen.add(code)
        scope = (
            code.__globals__
            if isinstance(code, FunctionType)
            else getattr(sys.modules.get(code.__module__), "__dict__", {})
        )
        if wrapped := getattr(code, "__wrapped__", None):
            self._add_value(wrapped, named_in)
        if not _is_authors(scope, named_in):
            return
        package = _package(scope)
        for base in code.__bases__ if isinstance(code, type) else ():
            self.add(base, named_in=package)
        for node in _definitions(code, self._tree(scope)):
            self.texts.add(ast.unparse(node))
            self._follow(node, scope, _cells(code))

    def _follow(self, node: ast.AST, scope: Mapping[str, object], cells: Mapping[str, object]) -> None:
        for part in ast.walk(node):
            match part:
                case ast.Name(name, ast.Load()) if name in cells:
                    self._add_value(cells[name], _package(scope))
                case ast.Name(name, ast.Load()):
                    self._add_global(scope, name, _package(scope))
                case ast.Attribute(ast.Name(name), attribute) if isinstance(
                    module := scope.get(name), ModuleType
                ):
                    self._add_global(vars(module), attribute, _package(scope))

    def _add_global(self, scope: Mapping[str, object], name: str, package: str) -> None:
        if name not in scope or (id(scope), name) in self._seen or not _is_authors(scope, package):
            return
        self._seen.add((id(scope), name))
        self._add_value(scope[name], package)
        for statement in self._tree(scope).body:
            if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) and _sets(statement, name):
                self.texts.add(ast.unparse(statement))
                self._follow(statement, scope, {})
            elif isinstance(statement, ast.ImportFrom) and (
                source := sys.modules.get(statement.module or "")
            ):
                for alias in (alias for alias in statement.names if name == (alias.asname or alias.name)):
                    self._add_global(vars(source), alias.name, package)

    def _add_value(self, value: object, package: str | None) -> None:
        for code in _code_in(value, 1) if callable(value) else ():
            self.add(code, named_in=package)

    def _tree(self, scope: Mapping[str, object]) -> ast.Module:
        if (file := str(scope.get("__file__"))) not in self._trees:
            try:
                self._trees[file] = ast.parse(Path(file).read_bytes())
            except (OSError, SyntaxError, ValueError):  # compiled, or typed at a prompt: nothing is known
                self._trees[file] = ast.Module([], [])
        return self._trees[file]


def _package(scope: Mapping[str, object]) -> str:
    return str(scope.get("__name__")).partition(".")[0]


def _is_authors(scope: Mapping[str, object], named_in: str | None) -> bool:
    if not isinstance(file := scope.get("__file__"), str) or _package(scope) == "digline":
        return False
    if _INSTALLED.isdisjoint(Path(file).parts):
        return not file.startswith(_STANDARD_LIBRARY)
    return named_in in (None, _package(scope))


def _cells(code: type | FunctionType) -> dict[str, object]:
    """What a nested function takes from the one around it."""
    cells = {}
    if isinstance(code, FunctionType):
        for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is not set yet
                cells[name] = cell.cell_contents
    return cells


def _definitions(code: type | FunctionType, tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(code, type):
            if isinstance(node, ast.ClassDef) and node.name == code.__name__:
                yield node
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            if (first, getattr(node, "name", "<lambda>")) == (
                code.__code__.co_firstlineno,
                code.__code__.co_name,
            ):
                yield node


def _sets(statement: ast.stmt, name: str) -> bool:
    return any(
        isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in ast.walk(statement)
    )
