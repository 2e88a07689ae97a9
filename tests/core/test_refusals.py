import importlib
import pkgutil

import digline
from digline.core import Refusal

BECOME_ERROR_VERDICTS = {"CallFailed", "Denied", "Rejected", "OverLimit", "JudgeAbstained"}


def test_every_error_that_digline_defines_is_a_refusal_or_becomes_a_verdict_or_a_requests_failure():
    """Each front end maps that one class. Any other would reach a person as a bug."""
    names = [module.name for module in pkgutil.walk_packages(digline.__path__, "digline.")]
    modules = [importlib.import_module(name) for name in names if name != "digline.__main__"]
    errors = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, BaseException)
        and value.__module__ == module.__name__
    }
    assert len(errors) > 5
    assert {error.__name__ for error in errors if not issubclass(error, Refusal)} == {
        *BECOME_ERROR_VERDICTS,
        "Failed",
    }
