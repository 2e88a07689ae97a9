"""Fill a folder with a small store that has been through everything, by using digline as people do.

    python -m tools.used_store DIGLINE ARCHIVE

writes one with the given `digline` command, and packs it with what that command says of it.
"""

import json
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.forge import Forge

PASSWORD = "a long password"

SUITE = """\
import os, signal
from pathlib import Path
from digline.core import Accuracy, Contains
from digline.run import Case, Response, Suite

PEOPLE = {"anna": "Anna", "niccolò": "Niccolò D'Angelo", "ottavia-17": "Ottavia Quaglia", "zeno": "Zeno"}

def target(case):
    if os.environ.get("DIE_AT") == case.id:
        os.kill(os.getpid(), signal.SIGKILL)
    word = "no" if case.id in os.environ.get("RUDE", "").split() else "yes"
    name = case.vars["name"]
    return Response(f"{word}, {name}", input=f"I am {name}", cost_usd=0.01, context=[f"{name} has a card"])

target.config = {"provider": "local", "model": "small"}
suite = Suite(
    "acme", "test", os.environ.get("SUITE", "support"), [Contains("yes", name="polite")],
    [
        Case(id, {"name": name}, f"Dear {name}", label="positive", group="cards" if id < "o" else "loans")
        for id, name in PEOPLE.items()
    ],
    run_assertions=[Accuracy("polite", threshold=0.4, tolerance=0.0, by_group=True)],
    artifacts=["prompt.md"], record_responses=True,
)
"""


class UsedStore:
    """The suite `support` has a history. The newest run of `billing` was pruned. A worker ran `search`."""

    def __init__(self, digline: str, folder: Path) -> None:
        self._digline, self._folder = digline, folder
        (folder / "suite.py").write_text(SUITE, "utf-8")
        (folder / "prompt.md").write_text("Be polite.\n")
        self.keys: dict[str, str] = {}
        self._add_people()
        self._use_support()
        self._use_billing()
        self._use_worker()

    def readings(self) -> list[dict[str, object]]:
        """What the commands that only read say of it."""
        support, billing = ("--name", "support"), ("--name", "billing")
        commands = [
            ("log", "--json", *support),
            ("activity", "--json"),
            ("activity", "--verify", "--json"),
            ("project", *support),
            ("project", *billing),
        ]
        for name in ("approved", "worse", "rejudged"):
            run = (*support, "--run", self.keys[name])
            commands += [("compare", "--json", "full", *run), ("explain", "--json", *run), ("project", *run)]
        done = [self._call(*command, check=False) for command in commands]
        return [
            {"command": command, "exit_code": each.returncode, "output": json.loads(each.stdout)}
            for command, each in zip(commands, done, strict=True)
        ]

    def _add_people(self) -> None:
        for role in ("owner", "reader", "house"):
            flags = ("--role", role, "--tenant", "acme", "--password-stdin")
            self._call("user", "add", role, *flags, *(("--locale", "it") if role == "reader" else ()))
        create = ("token", "create", "--tenant", "acme", "--label")
        self.token, self.revoked_token = (
            self._call(*create, label).stdout.strip() for label in ("ci", "old")
        )
        self._call("token", "revoke", self.revoked_token.split("_")[1])

    def _use_support(self) -> None:
        first = self._run("first")
        self._call("promote", "--run", first, "--replacing", "none", "--reason", "ottavia-17 is served well")
        # As in a clone that has the baseline and not its run: the next approval then keeps a copy.
        (self._folder / f".digline/acme/runs/support/{first}.json").unlink()
        approved = self._run("approved", RUDE="zeno")
        self._call("promote", "--run", approved, "--replacing", first, "--reason", "Zeno può aspettare")
        self._call("delete", "--run", self._run("deleted"))
        assert self._call("run", check=False, DIE_AT="zeno").returncode == -signal.SIGKILL
        assert self._call("run", "--target", "absent.py", check=False).returncode == 64
        (self._folder / "cases.csv").write_text(
            "id,name\nniccolò,Niccolò\nottavia-17,Ottavia Quaglia\n", "utf-8"
        )
        self._call("cases", "import", "cases.csv", "--reason", "From Niccolò")
        self._call("policy", "--may-lose", "0.25")
        worse = self._run("worse", "--label", "For Niccolò", RUDE="niccolò zeno")
        self._call("register", "--run", worse, "--disposition", "rejected", "--reason", "Rude to Niccolò")
        self.keys["rejudged"] = self._call("rejudge", "--run", worse).stdout.strip()
        self._call("project", "--out", "carried.json", "--facts", "facts.json")
        self._call("resolve", "carried.json")
        self._call("erase", "--matching", "Ottavia Quaglia", "--yes")
        self._call("adopt", "carried.json", "--facts", "facts.json", "--commit", "c0ffee" * 6 + "0123")
        assert self._call("run", check=False, DIE_AT="zeno").returncode == -signal.SIGKILL
        self._call("list")

    def _use_billing(self) -> None:
        older, approved = self._run("stripped", SUITE="billing"), self._run("billing", SUITE="billing")
        self._call("promote", "--name", "billing", "--run", older, "--replacing", "none")
        self._call("promote", "--name", "billing", "--run", approved, "--replacing", older)
        self._run("pruned", SUITE="billing")
        self._call("prune", "--name", "billing", "--keep-days", "0", "--answers-days", "0")

    def _use_worker(self) -> None:
        search = ("--tenant", "acme", "--name", "search")
        with TemporaryDirectory() as temporary:
            forge = Forge(Path(temporary))
            forge.configure(name="search", cases="stored", setup="echo Nothing to install")
            forge.set_cases("Ugo")
            self._call("cases", "import", str(forge.cases), *search)
            self._call("policy", "--daily-limit", "7", *search)
            for commit in (forge.first, forge.pull_request({"rude.txt": "Ugo"})):
                self._call("queue", "add", "--commit", commit, *search)
            self._call("worker", "--config", str(forge.config), "--once")

    def _run(self, name: str, *flags: str, **variables: str) -> str:
        self.keys[name] = self._call("run", *flags, check=True, **variables).stdout.strip()
        return self.keys[name]

    def _call(
        self, *arguments: str, check: bool = True, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self._digline, *arguments],
            cwd=self._folder,
            env=os.environ | {"LOGNAME": "operator"} | variables,
            input=PASSWORD,
            capture_output=True,
            encoding="utf-8",
            check=check,
        )


def main(digline: str, archive: str) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary) / "store"
        folder.mkdir()
        store = UsedStore(digline, folder)
        store.readings()  # makes every token, so that a projection is the same from now on
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(folder, "store")
            facts = {"keys": store.keys, "token": store.token, "revoked_token": store.revoked_token}
            (said := Path(temporary) / "said.json").write_text(
                json.dumps(facts | {"readings": store.readings()}, indent=1)
            )
            packed.add(said, said.name)


if __name__ == "__main__":
    main(*sys.argv[1:])
