"""Fill a folder with a small store that has been through everything, by using digline as people do.

    python -m tools.used_store DIGLINE ARCHIVE

writes one with the given `digline` command, and packs it with what that command says of it.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import httpx2
from bs4 import BeautifulSoup

from tools.forge import APPLICATION, Forge
from tools.forge import SUITE as HOUSES_SUITE

PASSWORD = "a long password"
SUITES = "/tenants/acme/suites"
SEARCH = ("--tenant", "acme", "--name", "search")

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
# Between its two runs, each of `EDITS` is made to it.
LOANS = """\
from dataclasses import dataclass
from digline.core import TEXT_ONLY, AssertionBase
from digline.run import Case, Response, Suite

@dataclass(frozen=True)
class Brief(AssertionBase):
    name: str = "brief"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset = TEXT_ONLY

    def __call__(self, inputs):
        return self._binary(len(inputs.output) < 80, "counted")

def target(case):
    return Response("Soon", input=case.vars["question"], context=["Rates of January", f"File of {case.id}"])

cases = [
    Case("anna", {"question": "What is the rate?"}, "Four percent", group="rates"),
    Case("niccolò", {"question": "May Niccolò borrow?"}, "Niccolò must wait", group="mortgages"),
]
suite = Suite("acme", "test", "loans", [Brief()], cases, record_responses=True)
"""
EDITS = {"borrow": "repay", "must wait": "may sign", "January": "February", "< 80": "< 90"}
OVERLAP = """\
import os, subprocess
from digline.core import Contains
from digline.run import Case, Response, Suite

def target(case):
    if digline := os.environ.pop("MEANWHILE", None):
        subprocess.run([digline, "run", "--suite", "overlap.py"], check=True, capture_output=True)
    return Response("yes")

suite = Suite("acme", "test", "overlap", [Contains("yes")], [Case("anna")])
"""
# Its run is of over 2 MB, so its pages are cached on disk.
STATEMENTS = """\
from digline.core import Contains
from digline.run import Case, Response, Suite

def target(case):
    return Response(f"yes, {case.id}" + "." * 60_000)

cases = [Case(id) for id in ("niccolò", *(f"page-{n}" for n in range(39)))]
suite = Suite("acme", "test", "statements", [Contains("yes")], cases, record_responses=True)
"""


class UsedStore:
    """What commands alone leave.

    The suite `support` has a history. The newest run of `billing` was pruned. A worker ran `search`.
    """

    def __init__(self, digline: str, folder: Path) -> None:
        self._digline, self._folder = digline, folder
        (folder / "suite.py").write_text(SUITE, "utf-8")
        (folder / "prompt.md").write_text("Be polite.\n")
        self.keys: dict[str, str] = {}
        self._add_people()
        self._use_support()
        self._use_billing()
        with TemporaryDirectory() as temporary:
            self._use_worker(Forge(Path(temporary)))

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
        killed = self._call("run", "--label", "Cut short after Niccolò", check=False, DIE_AT="zeno")
        assert killed.returncode == -signal.SIGKILL
        self._call("list")

    def _use_billing(self) -> None:
        older, approved = self._run("stripped", SUITE="billing"), self._run("billing", SUITE="billing")
        self._call("promote", "--name", "billing", "--run", older, "--replacing", "none")
        self._call("promote", "--name", "billing", "--run", approved, "--replacing", older)
        self._run("pruned", SUITE="billing")
        self._call("prune", "--name", "billing", "--keep-days", "0", "--answers-days", "0")

    def _use_worker(self, forge: Forge) -> None:
        forge.configure(name="search", cases="stored", setup="echo Nothing to install && test ! -e broken")
        forge.set_cases("Ugo")
        self._call("cases", "import", str(forge.cases), *SEARCH)
        self._call("policy", "--daily-limit", "17", *SEARCH)
        for commit in (forge.first, forge.pull_request({"rude.txt": "Ugo"})):
            self._call("queue", "add", "--commit", commit, *SEARCH)
        self._call("worker", "--config", str(forge.config), "--once")

    def _run(self, name: str, *flags: str, **variables: str) -> str:
        self.keys[name] = self._call("run", *flags, check=True, **variables).stdout.strip()
        return self.keys[name]

    def _call(
        self, *arguments: str, check: bool = True, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [self._digline, *arguments],
            cwd=self._folder,
            env=os.environ | {"LOGNAME": "operator"} | variables,
            input=PASSWORD,
            capture_output=True,
            encoding="utf-8",
        )
        assert not (check and done.returncode), done
        return done


class _Visitor(httpx2.Client):
    def send_form(self, page: str, having: str, action: str = "", ticking: str = "", **typed: str) -> str:
        """Sends the form that has the field `having`, with `value` in it. Returns the next address."""
        field = BeautifulSoup(self.get(page).raise_for_status().text, "html.parser").select_one(having)
        assert field, (page, having)
        form, data = field.find_parent("form"), dict[str, list[str]]()
        for each in form.select("input[name]"):
            is_choice = each.get("type") in ("checkbox", "radio")
            if not is_choice or each.has_attr("checked") or each["name"] == ticking:
                data.setdefault(each["name"], []).append(each.get("value", ""))
        data |= {each["name"]: [each.text.strip()] for each in form.select("textarea")}
        if "value" in typed:
            typed[field["name"]] = typed.pop("value")
        reply = self.post(action or form["action"], data=data | typed)
        assert reply.status_code == 303, (page, BeautifulSoup(reply.text, "html.parser").text)
        return reply.headers["location"]


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        pass


class ServedStore(UsedStore):
    """And what takes a server, two runs at once or a large one.

    `search` has requests, trials, reviews and threads. `loans` was edited, and then refused. The runs of
    `overlap` overlapped. `statements` is large. Ottavia was erased, and Niccolò is wherever a name can be.
    """

    def __init__(self, digline: str, folder: Path) -> None:
        self.requests: dict[str, str] = {}
        self.commits: dict[str, str] = {}
        self.cases: dict[str, str] = {}  # the tokens of `search`
        super().__init__(digline, folder)
        self._edit_loans()
        self._overlap()
        with TemporaryDirectory() as temporary:
            self._call("backup", "--out", temporary, "--unencrypted")
        (folder / "statements.py").write_text(STATEMENTS, "utf-8")
        large = self._run("large", "--suite", "statements.py")
        with self._serving():
            self._reader.get(f"{SUITES}/statements/runs/{large}").raise_for_status()
            self._reader.get("/readyz").raise_for_status()

    def said(self) -> dict[str, object]:
        """What the commands that only read, and then the API, say of it."""
        names = ("keys", "requests", "commits", "cases", "token", "revoked_token", "requesting_token")
        readings = [self._reading(command) for command in self._reading_commands()]
        with self._serving():
            replies = {path: self._api.get(path) for path in self._api_paths()}
        return {name: getattr(self, name) for name in names} | {
            "readings": readings,
            "replies": [
                {"path": path, "status": reply.status_code, "output": reply.json()}
                for path, reply in replies.items()
            ],
        }

    def _reading_commands(self) -> Iterator[tuple[str, ...]]:
        yield "log", "--json", "--name", "support"
        # Before any command that adds to the log.
        yield "activity", "--json"
        yield "activity", "--verify", "--json"
        yield "erase", "--receipts"
        for suite in ("support", "billing", "search", "loans"):
            yield "project", "--name", suite
        for suite, name in self._compared_runs():
            run = ("--name", suite, "--run", self.keys[name])
            yield from (("compare", "--json", "full", *run), ("explain", "--json", *run), ("project", *run))
        for suite in ("support", "billing", "search", "loans", "overlap"):
            yield from (("list", "--json", "--name", suite), ("policy", "--json", "--name", suite))
            yield "compare", "--json", "--name", suite
        yield "queue", "list", "--json"
        for name in ("accepted", "not_set_up", "not_started"):
            yield "queue", "log", self.requests[name], *SEARCH
        yield "cases", "history", "--json", *SEARCH
        for version in "123":
            yield "cases", "list", "--json", "--version", version, *SEARCH

    def _api_paths(self) -> Iterator[str]:
        for suite in ("support", "billing", "search", "loans", "overlap"):
            yield from (f"/api/v1{SUITES}/{suite}/{each}" for each in ("runs", "runs/latest/gate", "policy"))
        for suite, name in self._compared_runs():
            yield from (
                f"/api/v1{SUITES}/{suite}/runs/{self.keys[name]}/{each}" for each in ("gate", "facts")
            )
        requests = (f"requests/{id}" for id in self.requests.values())
        for each in ("requests", *requests, "threads", "stand-ins", "check-names"):
            yield f"/api/v1{SUITES}/search/{each}"

    def _compared_runs(self) -> list[tuple[str, str]]:
        names = {
            "support": ("approved", "worse", "rejudged"),
            "loans": ("edited",),
            "search": ("with_ottavia", "before_merge", "merged", "reused", "accepted", "behind"),
        }
        return [(suite, name) for suite in names for name in names[suite]]

    def _reading(self, command: tuple[str, ...]) -> dict[str, object]:
        done = self._call(*command, check=False)
        reading = {"command": command, "exit_code": done.returncode}
        if done.returncode == 64:
            return reading | {"refusal": done.stderr}
        is_text = command[:2] == ("queue", "log")
        return reading | ({"text": done.stdout} if is_text else {"output": json.loads(done.stdout)})

    def _edit_loans(self) -> None:
        (file := self._folder / "loans.py").write_text(LOANS, "utf-8")
        loans = ("--suite", file.name)
        self._call("promote", *loans, "--run", self._run("unedited", *loans), "--replacing", "none")
        for old, new in EDITS.items():
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        self._run("edited", *loans, "--label", "New terms", LOGNAME="marta")
        assert self._call("run", *loans, "--cases", "Niccolò.csv", check=False).returncode == 64

    def _overlap(self) -> None:
        """The target of one run makes another, which so starts later and ends earlier."""
        (self._folder / "overlap.py").write_text(OVERLAP)
        suite = ("--suite", "overlap.py")
        self._call("promote", *suite, "--run", self._run("alone", *suite), "--replacing", "none")
        self._run("outlasting", *suite, MEANWHILE=self._digline)
        self.keys["outlasted"] = re.search(r"\d{4}-\S+", self._call("list", *suite).stdout)[0]

    def _use_worker(self, forge: Forge) -> None:
        super()._use_worker(forge)
        self._forge = forge
        self._call("user", "add", "editor", "--role", "editor", "--tenant", "acme", "--password-stdin")
        made = self._call("token", "create", "--tenant", "acme", "--label", "pipeline", "--may-request")
        self.requesting_token = made.stdout.strip()
        with self._serving():
            self._approve_search()
            self._try_changes()
            self._talk()
            self._leave_requests()
        forge.git("bundle", "create", str(self._folder.with_name("house.bundle")), "--all")
        config = forge.config.read_text().replace(str(forge.repository), "house")
        self._folder.with_name("worker.toml").write_text(config)

    def _approve_search(self) -> None:
        self._import("Two more", "ugo-17,Ugo,,", "nic,Niccolò,,", "ottavia-17,Ottavia Quaglia,,")
        head = self._forge.commit(
            {"suite.toml": HOUSES_SUITE.replace("\nout", '\ncontext_path = "found"\nout')}
        )
        self._ask("with_ottavia", head)
        everywhere = ("--tenant", "acme", "--all-suites", "--reference", "2026/17")
        self._call("erase", "--matching", "Ottavia Quaglia", "--yes", *everywhere)
        self._import(
            "What Niccolò expects", "ugo-17,Ugo,Hello Ugo,regulars", "nic,Niccolò,Hi Niccolò,newcomers"
        )
        self._call("promote", *SEARCH, "--run", self._ask("before_merge", head), "--replacing", "none")

    def _try_changes(self) -> None:
        forge = self._forge
        fork = forge.git("rev-parse", "main")
        self._accept(self._ask("merged", forge.pull_request({"rude.txt": "Ugo"})), "Ugo can bear it")
        self._ask("reused", forge.merge(self.commits["merged"]))
        curt = forge.pull_request({"rude.txt": "Ugo Niccolò"}, "Be curt with Niccolò")
        self._accept(self._ask("accepted", curt, "Curt to Niccolò"), "Niccolò asked for it")
        self._ask("behind", forge.pull_request({"README": "Search"}, on=fork))

    def _talk(self) -> None:
        trial = self.keys["accepted"]
        run = f"{SUITES}/search/runs/{trial}"
        for token in set(
            re.findall(r"/cases/([\w-]+)/edit", self._editor.get(f"{SUITES}/search/cases").text)
        ):
            form = self._editor.get(f"{SUITES}/search/cases/{token}/edit").text
            self.cases["nic" if "Hi Niccolò" in form else "ugo-17"] = token
        case, other = self.cases["nic"], self.cases["ugo-17"]
        for token, finding, remark in ((case, "wrong", "Niccolò deserves better"), (other, "right", "Fine")):
            page = f"{SUITES}/search/cases/{token}?run={trial}"
            self._editor.send_form(page, "#remark", value=remark, finding=finding)

        self._as_house("ask", "--run", trial, "--case", case, "What does this case ask?")
        self._as_house("ask", "--run", trial, "Is it about Niccolò?")
        thread, reply = f"{run}/thread?case={case}", f"{run}/reply?case={case}"
        self._reader.send_form(thread, "#text", value="Niccolò rang about this")
        self._release(self._owner.send_form(thread, "#text", reply, value="It only wants a greeting"))
        self._owner.send_form(thread, "#text", reply, value="A draft about Niccolò")
        stand_in = self._editor.send_form(f"{run}/stand-in/{case}", "[name^=var-]", value="Tizio", act="try")
        self._work()
        self._release(self._owner.send_form(stand_in, "[name=edition]", act="preview"))
        self._owner.send_form(f"{SUITES}/search/settings", "#daily_limit", ticking="check_name", value="20")
        self._as_house("pull", "--run", trial, "--out", "pulled.json")

    def _leave_requests(self) -> None:
        forge = self._forge
        self._ask("not_set_up", forge.pull_request({"broken": ""}))
        self._ask("not_started", forge.pull_request({"app.py": "raise SystemExit('No file on Niccolò')"}))
        for name, decision in (("declined", "decline"), ("cancelled", "cancel"), ("waiting", None)):
            self._request(name, forge.pull_request({"app.py": f"{APPLICATION}# {name}\n"}), f"To be {name}")
            if decision:
                self._call("queue", decision, self.requests[name], *SEARCH)
        self._work()

    def _import(self, reason: str, *rows: str) -> None:
        file = self._forge.cases.with_suffix(".csv")
        file.write_text("\n".join(["id,name,expected,group", *rows]), "utf-8")
        self._call("cases", "import", str(file), "--reason", reason, *SEARCH)

    def _request(self, name: str, commit: str, label: str) -> None:
        reply = self._api.post(f"/api/v1{SUITES}/search/requests", json={"commit": commit, "label": label})
        self.requests[name], self.commits[name] = reply.raise_for_status().json()["id"], commit

    def _ask(self, name: str, commit: str, label: str = "") -> str:
        """The house asks, the owner allows, and the worker runs. Returns the run's key, if there is one."""
        self._request(name, commit, label)
        address = f"{SUITES}/search/requests/{self.requests[name]}"
        self._owner.send_form(address, "[name=decision][value=allowed]", decision="allowed")
        self._work()
        if key := self._api.get(f"/api/v1{address}").json().get("run", ""):
            self.keys[name] = key
        return key

    def _work(self) -> None:
        self._call("worker", "--config", str(self._forge.config), "--once")

    def _accept(self, key: str, reason: str) -> None:
        self._owner.send_form(f"{SUITES}/search/runs/{key}/accept", "#reason", ticking="accept", value=reason)

    def _release(self, preview: str) -> None:
        self._owner.send_form(preview, "[name=seal]", ticking="tick", act="release")

    def _as_house(self, command: str, *arguments: str) -> None:
        self._call(command, "--from", self._url, *SEARCH, *arguments, DIGLINE_TOKEN=self.requesting_token)

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with ExitStack() as stack:
            webhook = stack.enter_context(HTTPServer(("127.0.0.1", 0), _Webhook))
            Thread(target=webhook.serve_forever).start()
            stack.callback(webhook.shutdown)
            notify = ("--notify", f"acme=json://127.0.0.1:{webhook.server_port}")
            command = [self._digline, "serve", "--port", "0", "--public-url", "https://example.org", *notify]
            server = stack.enter_context(
                subprocess.Popen(command, cwd=self._folder, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(server.send_signal, signal.SIGINT)
            self._url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]

            def visitor(name: str = "", **headers: str) -> _Visitor:
                client = _Visitor(base_url=self._url, headers=headers, timeout=120, trust_env=False)
                stack.enter_context(client)
                if name:
                    client.send_form("/login", "#username", value=name, password=PASSWORD)
                return client

            self._owner, self._editor, self._reader = map(visitor, ("owner", "editor", "reader"))
            self._api = visitor(Authorization=f"Bearer {self.requesting_token}")
            yield


def _unowned(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def main(digline: str, archive: str) -> None:
    with TemporaryDirectory() as temporary:
        (folder := Path(temporary) / "store").mkdir()
        store = ServedStore(digline, folder)
        store.said()  # makes every token, so that a projection is the same from now on
        with tarfile.open(archive, "w:gz") as packed:
            for path in sorted(Path(temporary).iterdir()):
                packed.add(path, path.name, filter=_unowned)
            (said := Path(temporary) / "said.json").write_text(json.dumps(store.said(), indent=1))
            packed.add(said, said.name, filter=_unowned)


if __name__ == "__main__":
    main(*sys.argv[1:])
