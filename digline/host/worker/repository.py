"""The worker's copy of the house's repository. Git runs nothing of what it fetches."""

import hashlib
import io
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple

from digline.clock import timestamp
from digline.core.ceilings import MEGABYTE
from digline.core.phrases import say
from digline.core.refusals import Refusal, unless_refused
from digline.core.requests import LONGEST_DIFFERENCE, CommitFacts
from digline.core.validation import storable
from digline.host.worker.config import Job
from digline.sandbox.processes import Command, Ended, run_command
from digline.store.base.files import make_folder, remove_file, write_file
from digline.store.base.layout import StoredSuite
from digline.store.requests.folders import MIRRORS

_SECONDS = 600
_MAX_OUTPUT = 64 * MEGABYTE
_FILES_SHOWN, _LONGEST_TEXT, _ANCESTORS_KEPT = 200, 300, 5000
_SUBJECTS_SHOWN = 20
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.autocrlf=false", "log.showSignature=false"),
    *(
        "gpg.program=false",
        "gpg.ssh.program=false",
        "gpg.x509.program=false",
    ),  # which export-subst can ask for
    *("gc.autoDetach=false", "maintenance.autoDetach=false"),  # or a process would outlive the worker
)
# This file outranks the repository's own attributes, which could hide a file or call a filter.
_ATTRIBUTES = "* -export-ignore -filter -ident !diff !merge\n"
_FETCHED = "refs/fetched"
_FETCHING = (
    "--quiet",
    "--prune",
    "--no-tags",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--update-shallow",
)


class TreeEntry(NamedTuple):
    mode: str
    kind: str  # "commit" for a submodule
    id: str


class Repository:
    """The job's own repository, or with `address` one of its `submodules`."""

    def __init__(
        self, stored: StoredSuite, job: Job, should_stop: Callable[[], bool], address: str = ""
    ) -> None:
        self._stored, self._job, self._should_stop = stored, job, should_stop
        self._address = address or job.repository
        self.folder = MIRRORS.file(stored, _name_of(self._address))
        self.submodules = [] if address else [Repository(stored, job, should_stop, a) for a in job.submodules]
        self._fetched_at, self._fetching = "", threading.Lock()

    def fetch(self, unless_since: str) -> None:
        """Fetch every ref, since each forge keeps its pull requests under another name."""
        with self._fetching:
            if self._fetched_at > unless_since:
                return
            began = timestamp()
            if not self._fetched_at or not self.folder.exists():
                self._prepare()
            refs = (f"+refs/*:{_FETCHED}/*", "+refs/tags/*:refs/tags/*")
            self.git("fetch", *_FETCHING, "--", self._address, *refs)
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

    def facts(self, commit: str, head: str, under_test: Sequence[str] = ()) -> CommitFacts | None:
        """Describe a commit and what it changes. None if there is no such commit."""
        if commit != head and self._commit(commit) != commit:
            return None
        shown = storable(
            self.ask("show", "--no-patch", "--encoding=UTF-8", "--format=%T%x00%P%x00%an%x00%s", commit)
        )
        tree, parents, author, subject = shown.rstrip("\n").split("\0", 3)
        # A pull request is all that the branch lacks. A commit of the branch is its own change.
        base = "" if commit == head else self.ask("merge-base", head, commit)
        ref = "" if commit in (head, base) else self._ref_with(commit)
        base = parents.partition(" ")[0] if base in ("", commit) else base
        listing = (
            ("diff-tree", "-r", "--name-only", "-z", base) if base else ("ls-tree", "-r", "--name-only", "-z")
        )
        files = self.git(*listing, commit).split("\0")[:-1]
        files.sort(key=lambda file: file not in under_test)
        log = (
            "log",
            "--no-merges",
            "--encoding=UTF-8",
            "--format=%<(300,trunc)%s",
            f"--max-count={_SUBJECTS_SHOWN}",
        )
        subjects = storable(self.ask(*log, f"{base}..{commit}")).splitlines() if base else []
        return CommitFacts(
            tree,
            commit == head,
            subject[:_LONGEST_TEXT],
            author[:_LONGEST_TEXT],
            tuple(file[:_LONGEST_TEXT] for file in files[:_FILES_SHOWN]),
            len(files),
            ref,
            base,
            tuple(each.strip() for each in subjects),
            self._difference(base, commit, files[:_FILES_SHOWN], under_test) if base else "",
        )

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self._commit(commit) == commit == self.ask("merge-base", commit, of)

    def between(self, earlier: str, later: str, most: int) -> list[str]:
        return self.ask("rev-list", "--first-parent", f"--max-count={most}", f"{earlier}..{later}").split()

    def holds(self, head: str, commit: str) -> bool:
        """Whether a commit's change is in another, by a merge, a squash or a rebase."""
        if self._commit(commit) != commit:
            return False
        return self.is_ancestor(commit, head) or self._merged_tree(head, commit) == self.tree(head)

    def merged(self, one: str, other: str) -> str | None:
        """A new commit that is their merge, unless they conflict."""
        if not (tree := self._merged_tree(one, other)):
            return None
        who = ("-c", "user.name=digline", "-c", "user.email=digline@localhost", "-c", "commit.gpgSign=false")
        return self.ask(*who, "commit-tree", "-p", one, "-p", other, "-m", "Merge", tree)

    def tree(self, commit: str) -> str:
        return self.ask("rev-parse", f"{commit}^{{tree}}")

    def _merged_tree(self, one: str, other: str) -> str | None:
        """None on a conflict, with no history in common, and before git 2.38."""
        tree, *conflicts = unless_refused(
            lambda: self.ask("merge-tree", "--write-tree", one, other).split("\n"), []
        ) or [""]
        return None if conflicts else tree or None

    def _ref_with(self, commit: str) -> str:
        """A branch before a pull request's ref, and one that ends at the commit before one that goes on."""
        for how in ("--points-at", "--contains"):
            refs = self.ask(
                "for-each-ref", how, commit, "--format=%(refname:lstrip=2)", _FETCHED
            ).splitlines()
            if refs := sorted(
                (each for each in refs if not each.endswith("/merge")), key=lambda r: r[:6] != "heads/"
            ):
                return storable(refs[0].removeprefix("heads/").removesuffix("/head"))[:100]
        return ""

    def _difference(self, base: str, commit: str, files: Sequence[str], under_test: Sequence[str]) -> str:
        printed = io.BytesIO()
        for first in (True, False):
            if some := [file for file in files if (file in under_test) == first]:
                words = ("--literal-pathspecs", "diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv")
                self.run((*words, base, commit, "--", *some), printed, LONGEST_DIFFERENCE)
        return printed.getvalue().decode(errors="replace")[:LONGEST_DIFFERENCE]

    def ancestors(self, commit: str) -> list[str]:
        return self.ask("rev-list", f"--max-count={_ANCESTORS_KEPT}", commit).split()

    def keep(self, commit: str) -> None:
        """The approved commit has to outlast a forced push."""
        self.ask("update-ref", "refs/approved", commit)

    def files(self, commit: str, paths: Sequence[str] = ()) -> dict[str, TreeEntry]:
        """Every file of a commit, or those at and below these paths."""
        lines = self.ask("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *paths).split("\0")[:-1]
        return {line.split("\t", 1)[1]: TreeEntry(*line.split("\t", 1)[0].split()) for line in lines}

    def fetch_large_files(self, commit: str) -> None:
        self.git("lfs", "fetch", self._address if ":" in self._address else f"file://{self._address}", commit)

    def _prepare(self) -> None:
        MIRRORS.empty(self._stored, but=[*map(_name_of, (self._job.repository, *self._job.submodules))])
        MIRRORS.make(self._stored, self.folder.name)
        # What a git that was killed leaves behind.
        for left in (*self.folder.rglob("*.lock"), *self.folder.rglob("tmp_pack_*")):
            remove_file(left)
        if not (self.folder / "HEAD").exists():
            an_id = self.git("ls-remote", "--", self._address).partition("\t")[0]
            kind = "sha256" if len(an_id) == 64 else "sha1"
            self.git("init", "--quiet", "--bare", "--template=", f"--object-format={kind}")
        make_folder(self.folder / "info")
        write_file(self.folder / "info" / "attributes", _ATTRIBUTES.encode())

    def _commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def ask(self, *arguments: str, given: str = "", **variables: str) -> str:
        """For what starts no other process and reaches no network, and so needs no watching."""
        done = subprocess.run(
            self._command_line(arguments),
            input=os.fsencode(given),
            env=os.environ | variables,
            cwd=self.folder,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
        if done.returncode not in (0, 1):  # the second is the answer "none"
            raise _unreadable(done.stderr.decode(errors="replace").strip() or str(done.returncode))
        return os.fsdecode(done.stdout).strip()

    def git(self, *arguments: str) -> str:
        ended = self.run(arguments, printed := io.BytesIO(), _MAX_OUTPUT)
        if not ended.succeeded:
            raise _unreadable(ended.log.strip() or str(ended.limit or ended.code))
        return printed.getvalue().decode(errors="replace")

    def run(self, arguments: Sequence[str], to: IO[bytes], most: int) -> Ended:
        return run_command(
            Command(
                self._command_line(arguments),
                os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                None,
                deadline=time.monotonic() + _SECONDS,
                on_output=to.write,
                most_output=most,
                should_stop=self._should_stop,
                folder=self.folder,
            )
        )

    def _command_line(self, arguments: Sequence[str]) -> list[str]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        return ["git", f"--git-dir={self.folder}", *settings, *arguments]


def _name_of(address: str) -> str:
    """By its address, so that no commit of a repository that was configured before can be run."""
    return hashlib.sha256(address.encode()).hexdigest()[:16]


def _unreadable(cause: str) -> Refusal:
    """The refusal for a failure of git, without any password that an address has."""
    return Refusal(say("Git could not read the repository."), cause=re.sub(r"://[^/\s]*@", "://", cause))
