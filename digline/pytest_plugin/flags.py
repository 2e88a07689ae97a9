"""The plugin's flags. The rest of digline is imported only when one names a suite."""

import pytest

# Each has the meaning of `compare`'s flag of the same name.
_SETTINGS = {
    "run": ("KEY", "A key, its beginning, or latest. Default: latest."),
    "root": ("DIR", "The suite's repository. Default: the current folder."),
    "store": ("DIR", "The folder that holds .digline/. Default: DIGLINE_STORE, or the root."),
    "gate": ("rules|evidence", "Check by check, or by a test of the whole run. Default: the owner's policy."),
    "false-alarms": ("RATE", "The evidence gate's rate of false alarms."),
    "may-lose": ("SHARE", "The share of the baseline's cases that may go untried."),
    "locale": ("CODE", "The language, such as it. Default: en."),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("digline", "comparing a stored run with its baseline")
    about = "Add a test for each check of this suite's run. May be repeated."
    group.addoption("--digline-suite", action="append", default=[], metavar="PATH[:ATTR]", help=about)
    for name, (metavar, about) in _SETTINGS.items():
        kind = float if name in ("false-alarms", "may-lose") else str
        group.addoption(f"--digline-{name}", type=kind, metavar=metavar, help=about)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--digline-suite"):
        from digline.pytest_plugin.collection import Gates

        config.pluginmanager.register(Gates(config), "digline-gates")
    elif given := [name for name in _SETTINGS if config.getoption(f"--digline-{name}") is not None]:
        raise pytest.UsageError(f"--digline-{given[0]} needs --digline-suite, or nothing would be checked.")
