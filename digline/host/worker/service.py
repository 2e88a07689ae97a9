"""Getting the worker ready: its turn at the store, its sandbox, and what the last one left."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.host.requests.rules import require_confined
from digline.host.worker.config import WorkerConfig
from digline.host.worker.context import JobContext
from digline.host.worker.endings import recover
from digline.host.worker.repository import Repository
from digline.inputs.declarations import located
from digline.sandbox.bubblewrap import Confinement
from digline.sandbox.cgroups import divide, own_cgroup
from digline.sandbox.processes import require_sandbox
from digline.store.base.files import STORE_FOLDER, is_anothers_store
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import read_request_policy
from digline.store.requests.worker_state import serve_only, worker_lock


@contextmanager
def serving(store: Path, config: WorkerConfig, stopping: threading.Event) -> Iterator[list[JobContext]]:
    jobs = {StoredSuite(store, job.tenant, job.name): job for job in config.jobs}
    if is_anothers_store(store):  # git makes files of its own there
        raise Refusal(
            say("This store belongs to another user."), say("Start the worker as that user, not as root.")
        )
    for program in ("git", "tar"):
        if shutil.which(program) is None:
            raise Refusal(say("The worker needs {program}, which is not installed.", program=program))
    for stored, job in jobs.items():
        with located(job.name):
            require_confined(read_request_policy(stored), job.served)
    with worker_lock(store):
        confinement = _confinement(store, config) if any(job.confined for job in config.jobs) else None
        recover(store)
        serve_only(store, {stored: job.served for stored, job in jobs.items()})
        yield [
            JobContext(
                stored,
                job,
                Repository(stored, job, stopping.is_set),
                confinement if job.confined else None,
                config.path.parent,
            )
            for stored, job in jobs.items()
        ]


def _confinement(store: Path, config: WorkerConfig) -> Confinement:
    files = [Path(job.served.cases_file) for job in config.jobs if job.served.cases_file]
    confinement = Confinement(hidden=[store / STORE_FOLDER, config.path, *files], cgroup=divide(own_cgroup()))
    confined = (job for job in config.jobs if job.confined)
    services = {each for job in confined for stage in (True, False) for each in job.reachable(in_setup=stage)}
    require_sandbox(replace(confinement, services=sorted(services)))
    return confinement
