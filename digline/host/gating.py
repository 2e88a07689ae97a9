"""What a gate decides on, for every front end that has one."""

from dataclasses import replace

from digline.core.comparison.judgement import Judgement
from digline.host.judging import require_baseline
from digline.host.workspace import Workspace
from digline.store.forgetting.erasure import undisturbed


def gate_judgement(workspace: Workspace, reference: str) -> Judgement:
    """Refused without a baseline. That a file changed is kept either way, as a gate never prints its text."""
    with undisturbed(workspace.stored):
        clear = Judgement.of(workspace.find_run(reference), require_baseline(workspace.stored))
    return clear.with_setup_withheld(replace(workspace.disclosure, artifacts=True))
