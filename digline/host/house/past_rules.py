"""The rules as they were at a commit.

They are loaded in a process of their own, inside a copy of that commit, which is watched: rules that read
anything of today's working tree are not that commit's.
"""

import os
import pickle
import site
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import digline
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal
from digline.host import git
from digline.host.suites.loader import load_suite
from digline.host.suites.python_source import split_spec


@dataclass(frozen=True, slots=True)
class PastRules:
    config_hash: str
    by_group: bool


def rules_at(commit: str, root: Path, spec: str) -> PastRules:
    with TemporaryDirectory(prefix="digline-") as folder:
        copy, answer = Path(folder).resolve() / "tree", Path(folder) / "answer"
        top, (path, attribute) = git.export(root, commit, copy), split_spec(spec)
        if not (Path(path).is_file() and Path(path).resolve().is_relative_to(top)):
            raise Refusal(say("--suite must name a file of this repository."))
        here = _moved(Path.cwd(), top, copy)
        here.mkdir(parents=True, exist_ok=True)
        spec_then = str(_moved(Path(path), top, copy)) + (f":{attribute}" if attribute else "")
        subprocess.run(
            [sys.executable, "-B", "-P", "-c", f"from {__name__} import main; main()"],
            input=pickle.dumps((top, copy, _moved(root, top, copy), spec_then, answer)),
            stdout=subprocess.DEVNULL,
            cwd=here,
            check=False,
        )
        if not answer.exists():
            raise Refusal(say("The suite does not load here."))
        found: PastRules | tuple[Phrase, Phrase | None, str] = pickle.loads(answer.read_bytes())
    if isinstance(found, PastRules):
        return found
    raise Refusal(found[0], found[1], cause=found[2])


def main() -> None:
    top, copy, root, spec, answer = pickle.load(sys.stdin.buffer)
    try:
        found: object = _load(top, copy, root, spec)
    except Refusal as refusal:
        found = (refusal.message, refusal.fix, refusal.cause)
    answer.write_bytes(pickle.dumps(found))


def _load(top: Path, copy: Path, root: Path, spec: str) -> PastRules:
    # A virtual environment is often inside the repository, and is no part of it.
    installed = [
        Path(folder).resolve() for folder in (sys.prefix, *site.getsitepackages(), *digline.__path__)
    ]
    strayed: list[Path] = []

    def is_todays(path: Path) -> bool:
        return path.is_relative_to(top) and not any(map(path.is_relative_to, (copy, *installed)))

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        if is_todays(path := Path(os.fsdecode(arguments[0])).resolve()) and path.is_file():
            strayed.append(path)

    sys.path[:] = [str(_moved(Path(p), top, copy)) if is_todays(Path(p).resolve()) else p for p in sys.path]
    sys.addaudithook(watch)
    suite, _ = load_suite(spec, root=root, rules_only=True)
    if strayed:
        raise Refusal(say("It reads {path} from today's working tree.", path=str(strayed[0])))
    return PastRules(suite.config_hash(), any(aggregate.by_group for aggregate in suite.run_assertions))


def _moved(path: Path, top: Path, copy: Path) -> Path:
    return copy / found.relative_to(top) if (found := path.resolve()).is_relative_to(top) else copy
