"""What a run records of the system under test: its files, and how the target and judges were set up."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from digline.core.checks.base import AssertionBase
from digline.core.checks.repeated import innermost
from digline.core.document.parts import Artifact, ConfigValue, SystemConfig
from digline.core.identity import canonical, canonical_json
from digline.core.phrases import say
from digline.core.refusals import Refusal, describe
from digline.inputs.text_files import read_bytes
from digline.run.suite import Suite

_NAMING = ("provider", "model")


@dataclass(frozen=True, slots=True)
class Files:
    """Both by path from the root."""

    artifacts: Mapping[str, Artifact]
    pinned: tuple[str, ...]

    def __post_init__(self) -> None:
        if strays := [path for path in self.pinned if path not in self.artifacts]:
            raise Refusal(
                say("A pinned file is not among the artifacts: {paths}.", paths=strays),
                say("Add it to the suite's artifacts."),
            )


def read_files(suite: Suite, target: object, *, folder: Path, root: Path) -> Files:
    """Read the files under test. Relative paths start from `folder`, and none may leave `root`."""
    root = root.resolve()

    def from_root(path: str | Path) -> str:
        if not (resolved := (folder / path).resolve()).is_relative_to(root):
            raise Refusal(
                say("The file {path} is outside the root, {root}.", path=str(path), root=str(root)),
                say("Move it inside, or widen --root."),
            )
        return resolved.relative_to(root).as_posix()

    of_target = named() if callable(named := getattr(target, "artifacts", None)) else ()
    paths = sorted({from_root(path) for path in (*suite.artifacts, *of_target)})
    pinned = tuple(sorted({from_root(path) for path in suite.pinned}))
    return Files({path: read_artifact(root / path) for path in paths}, pinned)


def priced(suite: Suite, target: object) -> Suite:
    """The suite, with the price that its target declares among its rules."""
    declared = getattr(target, "price_digest", None)
    return replace(suite, price_digest=declared) if declared and isinstance(declared, str) else suite


def judge_of(check: AssertionBase) -> object:
    return getattr(innermost(check), "judge", None)


def target_config(target: object) -> SystemConfig:
    return SystemConfig(_config_of(target))


def judge_config(suite: Suite) -> SystemConfig:
    """Names every judge. Settings are kept where all the judges are one model, and agree on them."""
    configs = [config for check in suite.assertions if (config := _config_of(judge_of(check)))]
    names = sorted({f"{config['provider']}/{config['model']}" for config in configs})
    if not configs or len(names) > 1:
        return SystemConfig(identities=tuple(names))
    shared = {
        key: value for key, value in configs[0].items() if all((key, value) in c.items() for c in configs)
    }
    return SystemConfig(shared, identities=tuple(names))


def _config_of(owner: object) -> dict[str, ConfigValue]:
    try:
        config = getattr(owner, "config", None)
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(
            say("The config of the target or of a judge cannot be read."), cause=describe(error)
        ) from error
    if not isinstance(config, Mapping) or not config:
        return {}
    plain = canonical(config)
    plain |= {key: "unspecified" for key in _NAMING if not plain.get(key)}  # a stored one always names both
    if isinstance(plain.get("base_url"), str):  # a baseline may be committed, and a password may not
        plain["base_url"] = re.sub(r"[^/]*@", "", plain["base_url"], count=1)
    return {key: canonical_json(v) if isinstance(v, list | dict) else v for key, v in plain.items()}


def read_artifact(path: Path) -> Artifact:
    data = read_bytes(path)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    return Artifact(hashlib.sha256(data).hexdigest(), text)
