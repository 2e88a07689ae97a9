"""The worker's copy of the house's repository. Git runs nothing of what it fetches."""

import hashlib
import io
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO

from digline.clock import timestamp
from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.requests import CommitFacts
from digline.host.worker.config import Job
from digline.sandbox.processes import Command, Ended, run_command
from digline.store.base.files import make_folder, remove_file, write_file
from digline.store.base.layout import StoredSuite
from digline.store.requests.folders import MIRRORS

_SECONDS = 600
_MAX_OUTPUT = 64 * MEGABYTE
_FILES_SHOWN, _LONGEST_TEXT, _ANCESTORS_KEPT = 200, 300, 5000
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.autocrlf=false", "log.showSignature=false"),
    *("gc.autoDetach=false", "maintenance.autoDetach=false"),  # or a process would outlive the worker
)
# This file outranks the repository's own attributes, which could hide a file or call a filter.
_ATTRIBUTES = "* -export-ignore -export-subst -filter -ident\n"
_FETCHED = "refs/fetched"


class Repository:
    def __init__(self, stored: StoredSuite, job: Job, should_stop: Callable[[], bool]) -> None:
        self._stored, self._job, self._should_stop = stored, job, should_stop
        # By its address, so that no commit of a repository that was configured before can be run.
        self._name = hashlib.sha256(job.repository.encode()).hexdigest()[:16]
        self._folder = MIRRORS.file(stored, self._name)
        self._fetched_at, self._fetching = "", threading.Lock()

    def fetch(self, unless_since: str) -> None:
        """Fetch every ref, since each forge keeps its pull requests under another name."""
        with self._fetching:
            if self._fetched_at > unless_since:
                return
            began = timestamp()
            if not self._fetched_at or not self._folder.exists():
                self._prepare()
            options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
            self._git("fetch", *options, "--", self._job.repository, f"+refs/*:{_FETCHED}/*")
            self._fetched_at = began

    def head(self) -> str:
        if found := self._commit(f"{_FETCHED}/heads/{self._job.branch}"):
            return found
        fix = say("Correct branch in the worker's configuration.")
        raise Refusal(say("The repository has no branch {branch}.", branch=self._job.branch), fix)

    def has(self, commit: str) -> bool:
        """Whether the repository has a commit. It fetches only if the commit is not here yet."""
        if not (self._fetched_at and self._commit(commit)):
            self.fetch(timestamp())
        return self._commit(commit) == commit

    def facts(self, commit: str, head: str) -> CommitFacts | None:
        """Describe a commit and the files that it changes. None if there is no such commit."""
        if commit != head and self._commit(commit) != commit:
            return None
        shown = self._git("show", "--no-patch", "--encoding=UTF-8", "--format=%T%x00%P%x00%an%x00%s", commit)
        tree, parents, author, subject = shown.rstrip("\n").split("\0", 3)
        # A pull request is all that the branch lacks. A commit of the branch is its own change.
        base = "" if commit == head else self._git_ids("merge-base", head, commit)
        base = parents.partition(" ")[0] if base in ("", commit) else base
        listing = (
            ("diff-tree", "-r", "--name-only", "-z", base) if base else ("ls-tree", "-r", "--name-only", "-z")
        )
        files = self._git(*listing, commit).split("\0")[:-1]
        first = tuple(file[:_LONGEST_TEXT] for file in files[:_FILES_SHOWN])
        return CommitFacts(
            tree, commit == head, subject[:_LONGEST_TEXT], author[:_LONGEST_TEXT], first, len(files)
        )

    def ancestors(self, commit: str) -> list[str]:
        return self._git_ids("rev-list", f"--max-count={_ANCESTORS_KEPT}", commit).split()

    def write_out(self, commit: str, to: IO[bytes]) -> Ended:
        """Write a commit as a tar archive, which is unpacked only inside the sandbox."""
        return self._run(("archive", "--format=tar", "--prefix=checkout/", commit), to, self._job.limits.disk)

    def _prepare(self) -> None:
        MIRRORS.empty(self._stored, but=self._name)
        MIRRORS.make(self._stored, self._name)
        # What a git that was killed leaves behind.
        for left in (*self._folder.rglob("*.lock"), *self._folder.rglob("tmp_pack_*")):
            remove_file(left)
        self._git("init", "--quiet", "--bare", "--template=")
        make_folder(self._folder / "info")
        write_file(self._folder / "info" / "attributes", _ATTRIBUTES.encode())

    def _commit(self, name: str) -> str:
        return self._git_ids("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def _git_ids(self, *arguments: str) -> str:
        """Ask git for ids. That starts no other process and prints little, so it needs no watching."""
        done = subprocess.run(
            self._command_line(arguments), capture_output=True, timeout=_SECONDS, check=False
        )
        if done.returncode not in (0, 1):  # the second is the answer "none"
            raise _unreadable(done.stderr.decode(errors="replace").strip() or str(done.returncode))
        return done.stdout.decode().strip()

    def _git(self, *arguments: str) -> str:
        ended = self._run(arguments, printed := io.BytesIO(), _MAX_OUTPUT)
        if not ended.succeeded:
            raise _unreadable(ended.log.strip() or str(ended.limit or ended.code))
        return printed.getvalue().decode(errors="replace")

    def _run(self, arguments: Sequence[str], to: IO[bytes], most: int) -> Ended:
        return run_command(
            Command(
                self._command_line(arguments),
                os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                None,
                deadline=time.monotonic() + _SECONDS,
                on_output=to.write,
                most_output=most,
                should_stop=self._should_stop,
                folder=self._folder,
            )
        )

    def _command_line(self, arguments: Sequence[str]) -> list[str]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        return ["git", f"--git-dir={self._folder}", *settings, *arguments]


def _unreadable(cause: str) -> Refusal:
    """The refusal for a failure of git, without any password that an address has."""
    return Refusal(say("Git could not read the repository."), cause=re.sub(r"://[^/\s]*@", "://", cause))
