"""The demo's worker, in a thread, as far as this machine can have one."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host.demo.store import TENANT

CARDS, SUPPORT = "card-support", "assistenza-clienti"
MODEL = "DEMO_MODEL"  # the variable that stands for the vendor's model
_ENVIRONMENTS = {CARDS: "staging", SUPPORT: "collaudo"}
_CONFIG = """\
[[suite]]
tenant = "{tenant}"
name = "{name}"
environment = "{environment}"
repository = "house/{name}"
branch = "main"
file = "suite.py"
cases = "stored"
env = ["{model}"]
sandbox = "{sandbox}"
"""


class DemoWorker:
    """The worker of the demo. `lacking` says what this machine does not have, and what follows."""

    def __init__(self, root: Path, on_fault: Callable[[Exception], object]) -> None:
        self.root, self._on_fault = root, on_fault
        self.can_run = sys.platform == "linux" and all(map(shutil.which, ("git", "tar")))
        self.lacking: list[Phrase] = []
        if not self.can_run:
            self.lacking = [say("The worker needs Linux, git and tar, so this demo has no pull requests.")]
        elif refusal := _why_unconfined():
            follows = say("So the demo's worker runs its made-up code without a sandbox.")
            self.lacking = [refusal.message, follows, *filter(None, [refusal.fix])]

    def empty_the_queue(self) -> None:
        self._work(threading.Event(), once=True)

    @contextmanager
    def working(self) -> Iterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(target=self._work, args=[stopping])
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _work(self, stopping: threading.Event, once: bool = False) -> None:
        if not self.can_run:
            return
        from digline.host.worker.config import read_config
        from digline.host.worker.scheduler import Scheduler
        from digline.host.worker.service import serving

        sandbox, config = "none" if self.lacking else "bubblewrap", self.root / "worker.toml"
        suites = (
            _CONFIG.format(tenant=TENANT, name=name, environment=environment, model=MODEL, sandbox=sandbox)
            for name, environment in _ENVIRONMENTS.items()
        )
        config.write_text("\n".join(suites), "utf-8")
        with serving(self.root, read_config(config), stopping) as settings:
            Scheduler(settings, 1, stopping, lambda *ended: None, self._on_fault).work(once=once)


def _why_unconfined() -> Refusal | None:
    from digline.sandbox.bubblewrap import Confinement
    from digline.sandbox.processes import require_sandbox

    try:
        require_sandbox(Confinement())
    except Refusal as refusal:
        return refusal
    return None
