"""The list of the store's areas. Erasure, pruning and deletion walk it, and name no file themselves."""

from collections.abc import Collection
from pathlib import Path

from digline.store.activity_log import ACTIVITY
from digline.store.base.files import STORE_FOLDER
from digline.store.base.layout import Area, CacheArea, PersonalArea, StoredSuite, tenants_in
from digline.store.base.locks import LOCKS
from digline.store.base.personal_data import Name
from digline.store.baselines.acceptances import ACCEPTANCES
from digline.store.baselines.approvals import APPROVALS
from digline.store.baselines.baseline import BASELINES, REPLACED
from digline.store.baselines.policies import POLICIES, REQUEST_POLICIES
from digline.store.baselines.projected import HOUSE_KEY, HOUSE_POLICY, PROJECTED, PULLED_FACTS
from digline.store.baselines.register import REGISTER
from digline.store.cache.disk import CACHE, EARLIER_CACHES
from digline.store.cases.database import STORED_CASES
from digline.store.cases.reviews import REVIEWS
from digline.store.name_table import NAME_TABLE, NAME_TABLE_ID
from digline.store.people.accounts import ACCOUNTS
from digline.store.people.outbox import OUTBOX
from digline.store.receipts.intent import ERASURE_INTENT
from digline.store.receipts.receipt import RECEIPTS
from digline.store.requests.folders import MIRRORS, SCRATCH, SETUPS
from digline.store.requests.logs import RUN_LOGS, SETUP_LOGS
from digline.store.requests.queue import REQUESTS
from digline.store.requests.worker_state import SERVED, WORKER_LOCK
from digline.store.runs.details import DETAILS
from digline.store.runs.documents import RUNS, TRIALS
from digline.store.runs.earlier_details import EARLIER_DETAILS
from digline.store.runs.journal_area import JOURNALS, LATER_JOURNALS, PEER_JOURNALS, REQUEST_JOURNALS
from digline.store.runs.pruned import PRUNED
from digline.store.runs.refused import REFUSED_RUNS
from digline.store.threads.check_names import CHECK_NAMES
from digline.store.threads.messages import MESSAGES
from digline.store.threads.notes import NOTES
from digline.store.upkeep import LAST_BACKUP, PROBE

AREAS: tuple[Area, ...] = (
    NAME_TABLE,  # first, so that nothing gives an erased name a new token meanwhile
    NAME_TABLE_ID,
    ACCEPTANCES,
    ACCOUNTS,
    APPROVALS,
    BASELINES,
    CACHE,
    *EARLIER_CACHES,
    CHECK_NAMES,
    *EARLIER_DETAILS,  # before the details, which would be made from them again
    DETAILS,
    ERASURE_INTENT,
    HOUSE_KEY,
    HOUSE_POLICY,
    JOURNALS,
    LAST_BACKUP,
    LATER_JOURNALS,
    LOCKS,
    MESSAGES,
    MIRRORS,
    NOTES,
    OUTBOX,
    PEER_JOURNALS,
    POLICIES,
    PROBE,
    PROJECTED,
    PRUNED,
    PULLED_FACTS,
    RECEIPTS,
    REFUSED_RUNS,
    REGISTER,
    REPLACED,
    REQUESTS,
    REQUEST_JOURNALS,
    REQUEST_POLICIES,
    REVIEWS,
    RUN_LOGS,
    SCRATCH,
    SERVED,
    SETUP_LOGS,
    SETUPS,
    STORED_CASES,
    WORKER_LOCK,
    # After all that is kept beside a run, so that a deletion which was killed still finds it.
    TRIALS,
    RUNS,
    ACTIVITY,  # last, so that an erasure is entered when it has been done
)
PERSONAL_AREAS = [area for area in AREAS if isinstance(area, PersonalArea)]


def suites_in(root: Path, tenant: str) -> list[StoredSuite]:
    areas = (RUNS, JOURNALS, BASELINES, REFUSED_RUNS, STORED_CASES, SERVED, REQUESTS)
    names = {name for area in areas for name in area.suite_names(root, tenant)}
    return [StoredSuite(root, tenant, name) for name in sorted(names)]


def all_suites(root: Path) -> list[StoredSuite]:
    return [suite for tenant in tenants_in(root) for suite in suites_in(root, tenant)]


def area_of(root: Path, file: Path) -> Area | None:
    """None for a file that digline did not write."""
    path = file.relative_to(root / STORE_FOLDER).as_posix()
    return next((area for area in AREAS if area.owns(path)), None)


def names_in_use(suite: StoredSuite, leaving_out: Collection[str] = ()) -> set[Name]:
    return {name for area in PERSONAL_AREAS for name in area.names(suite, leaving_out)}


def drop_caches(suite: StoredSuite) -> None:
    for area in AREAS:
        if isinstance(area, CacheArea):
            area.drop(suite)
