"""Holding a projected run against the projected baseline."""

from pathlib import Path

from digline.core.aggregates import split_grouped_name
from digline.core.comparison.judgement import Judgement
from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host import git
from digline.host.house.projection_files import held_baseline, read_projection, require_approved, require_of
from digline.host.suites.checkout import SuiteOptions, verify_flag
from digline.host.suites.loader import load_suite
from digline.store.layout import StoredSuite

_SHORTEST_HASH = 7


def judge_projections(
    options: SuiteOptions, run_file: Path, baseline_file: Path | None, commit: str | None
) -> Judgement:
    run = read_projection(run_file)
    verify_flags(options, run)
    if commit is not None:
        _require_measured_on(run, commit, options.root)
    if baseline_file:
        return Judgement.of(run, require_approved(read_projection(baseline_file)))
    return Judgement.of(run, held_baseline(StoredSuite(options.store, run.tenant, run.suite)))


def verify_flags(options: SuiteOptions, projection: Run) -> None:
    verify_flag("--tenant", options.tenant, projection.tenant)
    verify_flag("--name", options.name, projection.suite)
    verify_flag("--env", options.environment, projection.environment)


def labels_from(spec: str, root: Path, judgement: Judgement) -> dict[str, str]:
    """The names that the house's own source gives its checks, by their identities and their tokens."""
    suite, _ = load_suite(spec, root=root, rules_only=True)
    require_of(judgement.run, suite.tenant, suite.name)
    names = {check.identity: check.name for check in suite.assertions}
    names |= {aggregate.identity: aggregate.name for aggregate in suite.run_assertions}
    tokens = {
        split_grouped_name(verdict.name)[0]: names[verdict.assertion_id]
        for run in filter(None, (judgement.baseline, judgement.run))
        for verdict in run.verdicts()
        if verdict.assertion_id in names
    }
    return tokens | names


def _require_measured_on(run: Run, named: str, root: Path) -> None:
    """An empty --commit, as from a variable that was not set, matches nothing."""
    measured, wanted = run.git_commit or "", (git.resolve_commit(root, named) or named).lower()
    if run.rejudged_from:  # it has the commit of its checks, and the answers of another
        message = say("This run judged old answers again, and measured nothing new.")
    elif not measured:
        message = say("The run recorded no commit.")
    elif measured.endswith(git.DIRTY):
        message = say("The run was measured with uncommitted changes.")
    elif len(wanted) < _SHORTEST_HASH or not measured.startswith(wanted):
        message = say("The run was measured on {found}, not on {wanted}.", found=measured, wanted=repr(named))
    else:
        return
    raise Refusal(
        message, say("Ask the owner of the data to run the suite on a clean checkout of that commit.")
    )
