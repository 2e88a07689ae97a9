"""Every public class and function has a docstring, and the examples in them run."""

import ast
import doctest
import importlib
import inspect

from tools.surface import PACKAGES

LEAST_EXAMPLES = 150


def exported(packages):
    modules = [importlib.import_module(f"digline.{package}") for package in packages]
    return {
        f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__
    }


def classes_and_functions():
    """Constants and type aliases are left out. A cached function counts as the one that it wraps."""
    values = {name: inspect.unwrap(value) for name, value in exported(PACKAGES).items()}
    return {
        name: value for name, value in values.items() if inspect.isclass(value) or inspect.isfunction(value)
    }


def written_docstring(value):
    """From the source, since a dataclass makes up a `__doc__` when it has none."""
    return ast.get_docstring(ast.parse(inspect.getsource(value)).body[0])


def test_every_public_class_and_function_has_its_own_docstring():
    assert [name for name, value in classes_and_functions().items() if not written_docstring(value)] == []


def test_the_examples_in_docstrings_run(tmp_path, monkeypatch):
    names = {name.rpartition(".")[2]: value for name, value in exported(PACKAGES).items()}
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for name, value in classes_and_functions().items():
        for test in doctest.DocTestFinder().find(value, name, globs=names):
            (folder := tmp_path / test.name).mkdir()  # so that no example leans on another's files
            monkeypatch.chdir(folder)
            runner.run(test, out=failures.append)
    assert not runner.failures, "".join(failures)
    assert runner.tries >= LEAST_EXAMPLES
