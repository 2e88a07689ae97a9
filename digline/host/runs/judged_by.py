"""Whether a run was judged by the rules that its suite has now."""

from typing import Any

from digline.core.document.run import Run
from digline.core.limits import at_precision
from digline.core.phrases import say
from digline.host.runs.latest import NotTheLatest
from digline.run.fingerprints import suite_fingerprints
from digline.run.suite import Suite
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails


def require_judged_by(stored: StoredSuite, run: Run, suite: Suite) -> None:
    """Not by `config_hash`, which the cases' groups and the target's prices also move."""
    if (recorded := RunDetails(stored, run.key).rules()) and recorded.rules:
        present = suite_fingerprints(suite)
        used = {(rule.identity, rule.limits, rule.code) for rule in recorded.rules}
        unused = [rule.name for rule in present.rules if (rule.identity, rule.limits, rule.code) not in used]
        unused += ["samples", "min_agreement"] if recorded.sampling != present.sampling else []
    else:
        unused = _not_in_document(run, suite)
    if unused:
        raise NotTheLatest(
            say(
                "The suite has changed since its newest run, which was not judged by: {rules}.", rules=unused
            ),
            say(
                "Run the suite again, judge the stored answers with: digline rejudge, "
                "or name a run with --run KEY."
            ),
        )


def _not_in_document(run: Run, suite: Suite) -> list[str]:
    """For a run with no record of its rules. A custom check may vary the limits of its verdicts."""
    stated = {(v.assertion_id, v.threshold, v.tolerance, v.floor_standard_errors) for v in run.verdicts()}
    identities = {identity for identity, *_ in stated}

    def is_stated(rule: Any) -> bool:
        if not type(rule).__module__.startswith("digline."):
            return rule.identity in identities
        limits = (rule.threshold, rule.tolerance, getattr(rule, "floor_standard_errors", None))
        return (rule.identity, *(limit and at_precision(limit) for limit in limits)) in stated

    rules: list[Any] = [*suite.assertions, *suite.run_assertions]
    return [] if run.nothing_judged else [rule.name for rule in rules if not is_stated(rule)]
