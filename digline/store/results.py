"""The store for programs that use digline as a library."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from digline.core.document.run import Run
from digline.core.promotion import require_promotable
from digline.store.baselines import read_baseline, swap_baseline
from digline.store.forgetting.arrivals import store_arrival
from digline.store.layout import StoredSuite, no_such_run
from digline.store.runs import read_run, run_keys
from digline.store.upkeep import delete_run


@dataclass(frozen=True, slots=True)
class RunRef:
    tenant: str
    suite: str
    key: str


class FileResultStore:
    """`root` is the folder that holds `.digline/`."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)

    def write_run(self, run: Run) -> RunRef:
        store_arrival(StoredSuite(self.root, run.tenant, run.suite), run, {})
        return RunRef(run.tenant, run.suite, run.key)

    def list_runs(self, tenant: str, suite: str) -> list[RunRef]:
        """Oldest first."""
        return [RunRef(tenant, suite, key) for key in run_keys(StoredSuite(self.root, tenant, suite))[::-1]]

    def read_run(self, ref: RunRef) -> Run:
        return read_run(StoredSuite(self.root, ref.tenant, ref.suite), ref.key)

    def delete_run(self, ref: RunRef) -> None:
        """With its journal and side files, and the runs that judged its answers again."""
        suite = StoredSuite(self.root, ref.tenant, ref.suite)
        if ref.key not in run_keys(suite):
            raise no_such_run(ref.key)
        delete_run(suite, ref.key, at=datetime.now(UTC).isoformat(timespec="microseconds"), by="")

    def read_baseline(self, tenant: str, suite: str) -> Run | None:
        return read_baseline(StoredSuite(self.root, tenant, suite))

    def promote_baseline(
        self,
        ref: RunRef,
        expected_config_hash: str,
        *,
        expected_baseline: str | None,
        promoted_at: str,
        accepting_pins: Collection[str] = (),
        declared: object = None,
    ) -> Run:
        """`expected_baseline` is the key of the baseline to replace, or None when there is none yet."""
        return swap_baseline(
            StoredSuite(self.root, ref.tenant, ref.suite),
            ref.key,
            replacing=expected_baseline,
            require=lambda run, present: require_promotable(
                run, present, expected_config_hash, accepting_pins
            ),
            promoted_at=promoted_at,
        )
