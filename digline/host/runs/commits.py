"""Whether a run measured a given commit."""

from pathlib import Path

from digline.core.document.run import Run
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host import git
from digline.store.base.layout import StoredSuite
from digline.store.runs.details import RunDetails

_SHORTEST_HASH = 7
ON_A_CLEAN_CHECKOUT = say("Run the suite on a clean checkout of that commit.")


def require_measured_on(run: Run, named: str, root: Path, fix: Phrase) -> None:
    if run.rejudged_from:  # it has the commit of its checks, and the answers of another
        raise Refusal(say("This run judged old answers again, and measured nothing new."), fix)
    require_commit(run.git_commit or "", named, root, fix)


def require_commit(measured: str, named: str, root: Path, fix: Phrase) -> None:
    """An empty --commit, as from a variable that was not set, matches nothing."""
    wanted = (git.resolve_commit(root, named) or named).lower()
    if not measured:
        message = say("The run recorded no commit.")
    elif measured.endswith(git.DIRTY):
        message = say("The run was measured with uncommitted changes.")
    elif len(wanted) < _SHORTEST_HASH or not measured.startswith(wanted):
        message = say("The run was measured on {found}, not on {wanted}.", found=measured, wanted=repr(named))
    else:
        return
    raise Refusal(message, fix)


def is_commit_tied(stored: StoredSuite, key: str) -> bool:
    info = RunDetails(stored, key).info()
    return info is not None and info.commit_tied


def untied_note(run: Run, *, tied: bool) -> list[Phrase]:
    """A service answers with whatever was last deployed to it."""
    if tied or not run.git_commit:
        return []
    return [
        say(
            "Nothing ties the application that answered to the commit {commit}: "
            "it may have been another version.",
            commit=run.git_commit[:12],
        )
    ]
