"""The store for programs that use digline as a library."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from digline.clock import timestamp
from digline.core.document.run import Run
from digline.core.promotion import require_promotable
from digline.store.base.layout import StoredSuite, no_such_run
from digline.store.baselines.baseline import read_baseline, swap_baseline
from digline.store.baselines.policies import read_policies
from digline.store.erasure.guards import writing_run
from digline.store.removal import delete_run
from digline.store.runs.documents import read_run, run_keys
from digline.store.runs.saving import save_run


@dataclass(frozen=True, slots=True)
class RunRef:
    """The address of a stored run. `key` is `Run.key`."""

    tenant: str
    suite: str
    key: str


class FileResultStore:
    """The runs and baselines under `.digline/`, as the commands keep them. `root` holds that folder.

    >>> store = FileResultStore(".")
    >>> suite = Suite("northwind", "staging", "support", [Contains("yes")], [Case("a")])
    >>> run = execute(suite, lambda case: Response("yes"), created_at="2026-03-01T09:00:00+00:00")
    >>> store.read_run(store.write_run(run)) == run
    True
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)

    def write_run(self, run: Run) -> RunRef:
        """Store a run. A case that was erased from this suite is set aside, and not stored."""
        with writing_run(suite := StoredSuite(self.root, run.tenant, run.suite)):
            save_run(suite, run)
        return RunRef(run.tenant, run.suite, run.key)

    def list_runs(self, tenant: str, suite: str) -> list[RunRef]:
        """The suite's finished runs, oldest first."""
        return [RunRef(tenant, suite, key) for key in run_keys(StoredSuite(self.root, tenant, suite))[::-1]]

    def read_run(self, ref: RunRef) -> Run:
        """The stored run. One that is missing or damaged is refused."""
        return read_run(StoredSuite(self.root, ref.tenant, ref.suite), ref.key)

    def delete_run(self, ref: RunRef) -> None:
        """Delete a run, with what is stored beside it, and the runs that judged its answers again."""
        suite = StoredSuite(self.root, ref.tenant, ref.suite)
        if ref.key not in run_keys(suite):
            raise no_such_run(ref.key)
        delete_run(suite, ref.key, at=timestamp(), by="")

    def read_baseline(self, tenant: str, suite: str) -> Run | None:
        """The approved run, or None if there is none yet. It has no answers, and has the suite's policy."""
        stored = StoredSuite(self.root, tenant, suite)
        baseline = read_baseline(stored)
        return baseline and replace(baseline, policy=read_policies(stored).present)

    def promote_baseline(
        self,
        ref: RunRef,
        expected_config_hash: str,
        *,
        expected_baseline: str | None,
        promoted_at: str,
        accepting_pins: Collection[str] = (),
    ) -> Run:
        """Make a run the baseline, and return it as `read_baseline` does.

        It is refused unless the run was judged by the rules `expected_config_hash`, and the present baseline
        has the key `expected_baseline`, which is None when there is none yet.
        """
        stored = StoredSuite(self.root, ref.tenant, ref.suite)
        baseline = swap_baseline(
            stored,
            ref.key,
            replacing=expected_baseline,
            require=lambda shown, judged: require_promotable(judged, expected_config_hash, accepting_pins),
            promoted_at=promoted_at,
        )
        return replace(baseline, policy=read_policies(stored).present)
