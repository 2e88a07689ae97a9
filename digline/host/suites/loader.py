"""Loading a suite and its target, in either form."""

from dataclasses import dataclass, replace
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.suites.case_sources import CaseChoice, CaseSource
from digline.host.suites.import_scope import ImportScope
from digline.host.suites.python_source import import_source, is_path, require_file, split_spec
from digline.run.asking import Target
from digline.run.suite import Suite
from digline.run.system_under_test import priced


@dataclass(frozen=True, slots=True)
class LoadedSuite:
    """What came with a suite. `modules_unchecked` names its modules that were not read from source."""

    target: Target | None
    folder: Path
    modules_unchecked: tuple[str, ...] | None


def load_suite(
    spec: str,
    *,
    root: Path | None = None,
    target: str | None = None,
    cases: Path | None = None,
    rules_only: bool = False,
) -> tuple[Suite, LoadedSuite]:
    """Load `PATH[:attr]` or `module[:attr]`. A file, and the modules beside it, are read afresh each time.

    `target` names a target in the same way, and the cases in the file `cases` replace the suite's.
    With `rules_only`, a TOML suite has no target, and a placeholder for its cases, which is in no group.
    """
    source = CaseSource(CaseChoice(cases), Path.cwd())
    return load_with_cases(spec, source, root=root, target=target, rules_only=rules_only)


def load_with_cases(
    spec: str, cases: CaseSource, *, root: Path | None, target: str | None = None, rules_only: bool = False
) -> tuple[Suite, LoadedSuite]:
    source, attribute = split_spec(str(spec))
    scope = ImportScope.fresh()
    folder = require_file(source).parent if is_path(source) else (root or Path.cwd()).resolve()
    found: object
    if source.lower().endswith(".toml"):
        from digline.host.suites.toml_suite import read_toml_suite

        suite, found = read_toml_suite(require_file(source), cases, rules_only=rules_only)
    else:
        module = import_source(source, scope)
        suite, found = _suite_in(module, attribute or "suite", source), getattr(module, "target", None)
        if (others := cases(suite.tenant, suite.name)) is not None:
            suite = replace(suite, cases=others)
        elif cases.sheet is not None:
            raise Refusal(say("--sheet goes with --cases."), say("In Python, call load_cases with sheet."))

    if target is not None:
        target_source, target_name = split_spec(target)
        found = getattr(import_source(target_source, scope), target_name or "target", None)
        if not callable(found):
            raise no_target(target)
        suite = replace(suite, price_digest="")
    # A dotted name goes through the ordinary import system, where nothing vouches for its freshness.
    unchecked = tuple(sorted(scope.unchecked)) if is_path(source) else None
    return priced(suite, found), LoadedSuite(found if callable(found) else None, folder, unchecked)


def no_target(source: str) -> Refusal:
    return Refusal(
        say("{source} defines no target to call.", source=source),
        say("Define a function named target, or name one with --target FILE:NAME."),
    )


def _suite_in(module: object, attribute: str, source: str) -> Suite:
    if not isinstance(suite := getattr(module, attribute, None), Suite):
        raise Refusal(
            say("{source} defines no Suite named {name}.", source=source, name=attribute),
            say("Define one, or name another with --suite FILE:NAME."),
        )
    return suite
