"""The command line and the form promote two runs at once, in place of one baseline."""

import random
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.project import Project
from benchmarks.serving import PASSWORD, SUITE, Person, serving
from digline.store.base.layout import StoredSuite
from digline.store.baselines.approvals import promotion_of, read_approval
from digline.store.baselines.baseline import read_baseline

_HELD = Path(__file__).parent / "held.py"


def race_often(work: Path, total: int, cases: int, chance: random.Random) -> Counter[str]:
    """How often each side won."""
    project = Project.create(work, cases).with_baseline_and_worse_run().with_runs(4)
    project.add_account("owner", PASSWORD)
    wins, lead = Counter[str](), 0.0
    with serving(project, "serve") as server, closing(server.person("owner")) as owner:
        for _ in range(total):
            winner = _race(project, owner, lead + chance.uniform(-0.005, 0.005), chance)
            wins[winner] += 1
            lead += 0.005 if winner == "form" else -0.005  # towards a dead heat, on any machine
    return wins


def _race(project: Project, owner: Person, lead: float, chance: random.Random) -> str:
    """The command is given `lead` seconds' start."""
    stored = StoredSuite(project.folder, "bench", "bench")
    present = read_baseline(stored).key
    keys = dict(
        zip(("command", "form"), chance.sample([k for k in project.keys if k != present], 2), strict=True)
    )
    page = f"{SUITE}/runs/{keys['form']}/promote"
    fields = owner.hidden_fields(page) | {"reason": "form", "accept": "worse"}
    arguments = ("promote", "--run", keys["command"], "--replacing", present, "--reason", "command")
    with project.launch(
        _HELD, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as command:
        command.stdout.readline()
        release = threading.Timer(max(0, -lead), command.stdin.write, [b"\n"])
        release.start()
        time.sleep(max(0, lead))
        status = owner.post(page, data=fields).status_code
        release.join()
        command.communicate()
    outcome = (command.returncode, status)
    assert outcome in ((0, 409), (64, 303)), f"the command and the form ended with {outcome}"
    winner, baseline = "form" if command.returncode else "command", read_baseline(stored)
    approval = read_approval(stored, promotion_of(baseline))
    assert (baseline.key, approval.reason, approval.replaced.run_key) == (keys[winner], winner, present)
    return winner
